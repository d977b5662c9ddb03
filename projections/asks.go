package projections

import (
	"slices"

	"orkas/events"
)

// Ask is a question, or a request for approval, that the user has yet to answer.
type Ask struct {
	Seq  uint64      `json:"seq"`
	Kind events.Kind `json:"kind"`
	// From is the agent that asks, or whose call needs approval.
	From     string           `json:"from"`
	Task     int              `json:"task,omitempty"`
	Call     string           `json:"-"`
	Tool     string           `json:"tool,omitempty"`
	Text     string           `json:"text"`
	Fields   []events.Field   `json:"fields,omitempty"`
	Concerns []events.Concern `json:"concerns,omitempty"`
}

// Asks is what waits for the user. It all belongs to the latest turn.
type Asks struct {
	// Open is oldest first.
	Open []Ask
	// Allowed has the patterns that the user has approved for the whole run.
	Allowed []string
}

// AskOf returns what a question or a request for approval asks.
func AskOf(e *events.Event) Ask {
	ask := Ask{Seq: e.Seq, Kind: e.Kind, From: e.From, Task: e.Task, Call: e.Data.Call, Tool: e.Data.Tool, Text: e.Data.Text, Fields: e.Data.Fields, Concerns: e.Data.Concerns}
	if len(e.To) > 1 {
		ask.From = e.To[1]
	}
	return ask
}

// Find returns the open ask that event seq made, or nil.
func (a *Asks) Find(seq uint64) *Ask {
	if i := slices.IndexFunc(a.Open, func(ask Ask) bool { return ask.Seq == seq }); i >= 0 {
		return &a.Open[i]
	}
	return nil
}

// Of returns the open asks of one kind.
func (a *Asks) Of(kind events.Kind) []Ask {
	return slices.DeleteFunc(slices.Clone(a.Open), func(ask Ask) bool { return ask.Kind != kind })
}

// Apply folds in the next event.
func (a *Asks) Apply(e *events.Event) {
	switch e.Kind {
	case events.Question, events.ApprovalRequest:
		a.Open = append(a.Open, AskOf(e))
	case events.TurnStarted, events.TurnEnded:
		*a = Asks{}
	case events.TurnResumed:
		if e.Data.Workspace != "" { // a fork or an import: its history grants nothing
			a.Allowed = nil
			for i := range a.Open {
				a.Open[i].Concerns = slices.Clone(a.Open[i].Concerns)
				for j := range a.Open[i].Concerns {
					a.Open[i].Concerns[j].Lasting = false
				}
			}
		}
	default:
		if ask := a.Find(e.Data.Answers); ask != nil {
			for _, concern := range ask.Concerns {
				if e.Data.Status == events.AllowedForRun || e.Data.Status == events.AllowedOnce && concern.Category == events.FetchConcern {
					a.Allowed = append(a.Allowed, concern.Pattern)
				}
			}
		}
		a.Open = slices.DeleteFunc(a.Open, func(ask Ask) bool {
			return ask.Seq == e.Data.Answers || ask.Task == e.Task && (e.Kind == events.TaskEnded || e.Kind == events.ToolResult && ask.Call == e.Data.Call)
		})
	}
}

// Covers reports whether the user has approved all of these for the whole run.
func (a *Asks) Covers(concerns []events.Concern) bool {
	return !slices.ContainsFunc(concerns, func(c events.Concern) bool { return c.Pattern == "" || !slices.Contains(a.Allowed, c.Pattern) })
}

// AskedAfterwards reports whether a request is about something that its call has done already.
func AskedAfterwards(concerns []events.Concern) bool {
	return slices.ContainsFunc(concerns, func(c events.Concern) bool { return c.Category == events.AfterwardsConcern })
}
