package events

import (
	"cmp"
	"slices"
)

// The tools by which the commander delegates. A dispatch names the one that made it.
const (
	DispatchTo = "dispatch_to"
	RunWorker  = "run_worker"
	HandOffTo  = "hand_off_to"
	PlanSet    = "plan_set"
)

// Step is one task of a plan. Steps are numbered from 1, by their place.
type Step struct {
	Title    string `json:"title"`
	Assignee string `json:"assignee"`
	Input    string `json:"input,omitempty"`
	// WaitFor has the numbers of the steps that must be done or skipped first.
	WaitFor   []int   `json:"wait_for"`
	OnFailure string  `json:"on_failure"`
	Fields    []Field `json:"fields,omitempty"`

	// Task is the step's place in the ledger. Kept marks one that an amendment leaves as it is. The floor sets both.
	Task int  `json:"task,omitempty"`
	Kept bool `json:"kept,omitempty"`
}

// What follows the failure of a step.
const (
	AskCommander = "ask_commander"
	AbortPlan    = "abort_plan"
	Continue     = "continue"
)

// Field is one blank of a form.
type Field struct {
	Name  string `json:"name"`
	Label string `json:"label,omitempty"`
	// Type is text, number, boolean or choice.
	Type     string   `json:"type"`
	Options  []string `json:"options,omitempty"`
	Optional bool     `json:"optional,omitempty"`
}

// Concern is one reason to ask the user before a call goes ahead.
type Concern struct {
	Category string `json:"category"`
	// Pattern is what an approval for the whole run remembers. With none it is asked each time.
	Pattern string `json:"pattern,omitempty"`
	Reason  string `json:"reason"`
	// Lasting lets the user allow its Pattern for good. That is shown in their list of permissions, so it is in plain words.
	Lasting bool `json:"lasting,omitempty"`
}

// AllowedAlways answers a request whose concerns are lasting. The permission is kept outside the journal.
const AllowedAlways Status = "allowed_always"

// Allows reports whether an answer lets a call go ahead.
func (s Status) Allows() bool { return s == AllowedOnce || s == AllowedForRun || s == AllowedAlways }

// Lasting reports whether a request with these concerns can be allowed always.
func Lasting(concerns []Concern) bool {
	return len(concerns) > 0 && !slices.ContainsFunc(concerns, func(c Concern) bool { return !c.Lasting || c.Pattern == "" })
}

// FetchConcern is the category of a host to fetch from, which is asked about once in a run whatever the answer's scope.
const FetchConcern = "fetch"

// ConnectorConcern is the category of an agent's use of a connector.
const ConnectorConcern = "connector"

// WholeRun reports whether a yes to these concerns holds for the rest of the run, so that they cannot be allowed just once.
func WholeRun(concerns []Concern) bool {
	return Lasting(concerns) && !slices.ContainsFunc(concerns, func(c Concern) bool { return c.Category != ConnectorConcern })
}

// AfterwardsConcern is the category of a change that a command made without asking. It has been put back, and consent makes it again.
const AfterwardsConcern = "afterwards"

// File is a file that a call saw or wrote, or that a turn changed.
type File struct {
	// Path is relative to the workspace, or absolute if it lies outside.
	Path string `json:"path"`
	// Stamp stands for the content that the agent now knows.
	Stamp string `json:"stamp,omitempty"`
	// Change is written, for a call, and added, modified or deleted, for a turn.
	Change string `json:"change,omitempty"`
	// Doubtful means that someone else may have had a hand in the change.
	Doubtful bool `json:"doubtful,omitempty"`
}

// Budget bounds what one turn's model calls consume. A zero field sets no bound.
type Budget struct {
	USD    float64 `json:"usd,omitempty"`
	Tokens int     `json:"tokens,omitempty"`
}

// Or fills in the bounds that b does not set from other. Either may be nil.
func (b *Budget) Or(other *Budget) *Budget {
	if b == nil || other == nil {
		return cmp.Or(b, other)
	}
	return &Budget{USD: cmp.Or(b.USD, other.USD), Tokens: cmp.Or(b.Tokens, other.Tokens)}
}

// SpentBy reports whether usage leaves nothing of the budget. A nil budget is never spent.
func (b *Budget) SpentBy(u *Usage) bool {
	if b == nil || u == nil {
		return false
	}
	return b.Tokens > 0 && u.InputTokens+u.OutputTokens >= b.Tokens || b.USD > 0 && (u.CostUSD == nil || *u.CostUSD >= b.USD)
}
