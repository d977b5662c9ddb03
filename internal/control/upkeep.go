package control

// The calls that look after a whole home.
const (
	Verify Call[Nothing, Soundness] = "slow-verify"
	// Backup takes the absolute path of a new folder.
	Backup Call[string, Nothing] = "slow-backup"
)

// Soundness is what reading the whole journal found.
type Soundness struct {
	Conversations, Events int
	Faults                []string
}
