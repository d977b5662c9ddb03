// Package projections folds a conversation's events into views of it. Every
// fold is pure: the same events give the same view, live or replayed.
package projections

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"orkas/events"
)

// TitleBytes is about how long the title of a conversation or a task can be.
const TitleBytes = 80

// State is everything that the floor needs to chair a conversation. It reads
// only previews, so sealed events will do.
type State struct {
	Head    uint64
	Epoch   int
	Title   string
	Updated time.Time
	Floor   Floor
	Ledger  Ledger
	Calls   Calls
	Asks    Asks
	// Usage sums the whole team's model calls, and is nil before the first.
	Usage *events.Usage
	// Spenders has each agent's part of it, in the order in which they first spent.
	Spenders []Spender
}

// Apply folds in the next event.
func (s *State) Apply(e *events.Event) {
	s.Head, s.Epoch, s.Updated = e.Seq, e.Epoch, e.Time
	if s.Title == "" && e.Kind == events.Message || e.Kind == events.Renamed {
		s.Title = events.Headline(e.Data.Text, TitleBytes)
	}
	s.Floor.Apply(e)
	s.Ledger.Apply(e)
	s.Calls.Apply(e)
	s.Asks.Apply(e)
	if e.Data.Usage == nil {
		return
	}
	s.Usage = s.Usage.Plus(e.Data.Usage)
	if i := slices.IndexFunc(s.Spenders, func(spender Spender) bool { return spender.Name == e.From }); i >= 0 {
		s.Spenders[i].Usage = s.Spenders[i].Usage.Plus(e.Data.Usage)
	} else {
		s.Spenders = append(s.Spenders, Spender{e.From, e.Data.Usage})
	}
}

// Spender is an agent, with what its model calls have consumed.
type Spender struct {
	Name  string        `json:"name"`
	Usage *events.Usage `json:"usage"`
}

// Admit folds in an event that no floor of ours has ruled on, unless the floor could not work from the state that it leads to.
func (s *State) Admit(e *events.Event) error {
	tasks := len(s.Ledger.Tasks)
	for i, step := range e.Data.Steps {
		if !step.Kept && step.Task == tasks+1 {
			tasks++
		}
		outside := func(n int) bool { return n < 1 || n > len(e.Data.Steps) }
		bad := step.Task < 1 || step.Task > tasks || slices.ContainsFunc(step.WaitFor, outside) || step.Kept && (s.Ledger.Task(step.Task) == nil || s.Ledger.Task(step.Task).Step != i+1)
		events.FillReferences(cmp.Or(step.Input, step.Title), func(n int, _ string) string { bad = bad || outside(n); return "" })
		if bad || slices.ContainsFunc(e.Data.Steps[:i], func(other events.Step) bool { return other.Task == step.Task }) {
			return errors.New("its plan names steps or tasks that do not exist")
		}
	}
	if s.Apply(e); s.Floor.Turn == 0 || e.Task < 0 || e.Task > len(s.Ledger.Tasks) {
		return errors.New("it belongs to a turn or a task that has not begun")
	}
	return nil
}
