package control

import (
	"time"

	"orkas/events"
	"orkas/internal/secrets"
	"orkas/projections"
)

// Nothing is the request or answer of a call that needs none.
type Nothing struct{}

// HostInfo describes a running host.
type HostInfo struct {
	PID      int       `json:"pid"`
	Version  string    `json:"version"`
	Build    string    `json:"build"`
	Protocol int       `json:"protocol"`
	Home     string    `json:"home"`
	Started  time.Time `json:"started"`
	// Conversations is how many have actors.
	Conversations int `json:"conversations"`
	Goroutines    int `json:"goroutines"`
	// HasJobs is set while a background command runs.
	HasJobs bool `json:"has_jobs"`
	// Foreground is set for `orkas serve`, which no client may replace.
	Foreground bool `json:"foreground"`
}

// Opening asks for a conversation's floor to sit, so that the draft named by
// Ticket can be proposed.
type Opening struct {
	Conversation string `json:"conversation"`
	Ticket       string `json:"ticket"`
	// Message is set if the draft is a message to no one task, which ends an interrupted turn or joins a running one.
	Message bool `json:"message"`
	// Terminal is nil when the draft will not set a turn running.
	Terminal *Terminal `json:"terminal"`
}

// Terminal is what a turn takes from whoever asked for it.
type Terminal struct {
	Workspace string   `json:"workspace"`
	Model     string   `json:"model"`
	Environ   []string `json:"environ"`
	// Keys are the stored ones, which the terminal decrypts because it can reach the keyring.
	Keys        secrets.Stored `json:"keys"`
	Attachments []string       `json:"attachments"`
	Approve     Approve        `json:"approve"`
	Budget      *events.Budget `json:"budget"`
	// Connectors are an editor's own MCP servers, as mcpServers JSON.
	Connectors []byte `json:"connectors,omitempty"`
}

// Approve is how requests for approval are answered. When it is empty they are
// put to a client that attends the conversation, and denied if there is none.
type Approve string

// The ways of answering.
const (
	ApproveAsk  Approve = "ask"
	ApproveDeny Approve = "deny"
	ApproveAll  Approve = "all"
)

// Opened answers an Opening.
type Opened struct {
	// Warnings are about settings that were passed over.
	Warnings []string `json:"warnings"`
}

// Query picks conversations: by the start of an id if it has one, else the
// newest of a workspace, or of all where that is empty too.
type Query struct {
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	Limit     int    `json:"limit"`
	// Own passes over the runs of schedules, where there is no ID.
	Own bool `json:"own,omitempty"`
}

// State is what a conversation is doing.
type State string

// The states of a conversation.
const (
	Idle        State = "idle"
	Running     State = "running"
	Waiting     State = "waiting"
	Interrupted State = "interrupted"
)

// Listing is a conversation in brief.
type Listing struct {
	ID        string    `json:"id"`
	State     State     `json:"state"`
	Title     string    `json:"title"`
	Workspace string    `json:"workspace"`
	Model     string    `json:"model"`
	Updated   time.Time `json:"updated"`
	Turn      int       `json:"turn"`
	// TurnSeq is the first event of the latest turn.
	TurnSeq uint64 `json:"turn_seq"`
	// Dormant is set for a turn that has lost its actors, and so needs to be resumed.
	Dormant bool `json:"dormant,omitempty"`
	// Mirror is set while the latest turn is another device's. Workspace is then the last that it had on this one, if any.
	Mirror bool `json:"mirror,omitempty"`
}

// Status is a conversation in full.
type Status struct {
	Listing
	// Reason is why the turn is interrupted.
	Reason string                `json:"reason,omitempty"`
	Head   uint64                `json:"head"`
	Floor  string                `json:"floor"`
	Tasks  []projections.Task    `json:"tasks"`
	Usage  events.Usage          `json:"usage"`
	Agents []projections.Spender `json:"agents"`
	Asks   []projections.Ask     `json:"waiting_for"`
	Budget *events.Budget        `json:"budget,omitempty"`
}

// Range is the events of a conversation past After: so many, or all if Count is 0.
type Range struct {
	Conversation string `json:"conversation"`
	After        uint64 `json:"after"`
	Count        int    `json:"count,omitempty"`
}

// BlobRef names a blob.
type BlobRef struct {
	Conversation string `json:"conversation"`
	Hash         string `json:"hash"`
}

// TurnRef names a turn; 0 is the latest that changed files.
type TurnRef struct {
	Conversation string `json:"conversation"`
	Turn         int    `json:"turn"`
}

// PatchRef names a turn's patch. With Bytes, it names just so much of its start, however large the rest is.
type PatchRef struct {
	TurnRef
	Bytes int `json:"bytes,omitempty"`
}

// TurnChanges is what a turn did to files.
type TurnChanges struct {
	Turn  int          `json:"turn"`
	Files []FileChange `json:"files"`
	// Undone is set if the changes were last put back, not made again.
	Undone bool `json:"undone"`
}

// Uncovered is the Change of a file that undo cannot put back.
const Uncovered = "uncovered"

// FileChange is what a turn, or undoing one, did to a path.
type FileChange struct {
	Path     string `json:"path"`
	Change   string `json:"change"`
	Doubtful bool   `json:"doubtful"`
	Reason   string `json:"reason,omitempty"`
}

// Reversal undoes a turn's changes, the doubtful ones too if that is Confirmed, or else redoes them.
type Reversal struct {
	TurnRef
	Confirmed bool `json:"confirmed"`
	Redo      bool `json:"redo"`
}

// Branching copies a conversation up to event At, or all of it for 0, under the new id As.
type Branching struct {
	Conversation string `json:"conversation"`
	At           uint64 `json:"at"`
	As           string `json:"as"`
}

// Importing reads the export at Path. As is its id if its own is taken.
type Importing struct {
	Path string `json:"path"`
	As   string `json:"as"`
}
