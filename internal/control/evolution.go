package control

import (
	"time"

	"orkas/events"
	"orkas/projections"
)

// The calls of self-evolution. Outlook takes the workspace whose team is meant.
const (
	Outlook Call[string, Prospects] = "slow-outlook"
	Reflect Call[Reflecting, Round] = "slow-reflect"
)

// Reflecting asks for a round now, with a terminal's team, model and keys. Agent, if set, is the only one in it, and need not be due.
type Reflecting struct {
	Terminal Terminal `json:"terminal"`
	Agent    string   `json:"agent"`
}

// Standing is whether an agent is due for a reflection, and why.
type Standing struct {
	Agent  string  `json:"agent"`
	Due    bool    `json:"due"`
	Reason string  `json:"reason"`
	Score  float64 `json:"score"`
	// Signals are the heaviest of those that make the score.
	Signals []projections.Signal `json:"signals,omitempty"`
}

// Verdict is what a round did about one agent.
type Verdict struct {
	Agent string `json:"agent"`
	// Status is done, failed or skipped.
	Status  events.Status `json:"status"`
	Reason  string        `json:"reason"`
	Changes []string      `json:"changes,omitempty"`
	Usage   *events.Usage `json:"usage,omitempty"`
}

// Round is one pass over the team.
type Round struct {
	Time     time.Time `json:"time"`
	Verdicts []Verdict `json:"verdicts"`
}

// Prospects is what the next round would find.
type Prospects struct {
	Enabled bool `json:"enabled"`
	// Next is zero until a turn has ended with self-evolution on.
	Next time.Time `json:"next,omitzero"`
	// Waiting is why a round that is overdue has not run.
	Waiting string     `json:"waiting,omitempty"`
	Agents  []Standing `json:"agents,omitempty"`
	Last    *Round     `json:"last,omitempty"`
}
