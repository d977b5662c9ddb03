package events

// MaxProposalBytes bounds an encoded proposal, and so any one event.
const MaxProposalBytes = 60 << 20

// Proposal asks the floor to commit drafts, in order and with one sync. The
// floor gives up on the rest at the first that it refuses or already has.
type Proposal struct {
	Drafts []Event `json:"drafts"`
}

// Receipt answers a proposal, once its first draft is durable or refused.
type Receipt struct {
	// Seq is where a reader should start in order to see what the draft caused.
	// It is 0 if there was nothing to do, as when a turn that has ended is stopped.
	Seq  uint64 `json:"seq,omitempty"`
	Turn int    `json:"turn,omitempty"`
	// TurnSeq is the first event of that turn.
	TurnSeq uint64 `json:"turn_seq,omitempty"`
	// Retry asks the author to open the conversation and propose again.
	Retry   bool   `json:"retry,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}
