// Package worker is a named agent at work on one task of the ledger.
package worker

import (
	_ "embed"

	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/engine"
	"orkas/projections"
)

//go:embed prompt.md
var prompt string

// New returns the worker for a task. Its context is that task's events, after
// the requests and reports of the tasks that the same agent had finished when
// this one was dispatched. Tasks that run side by side know nothing of each other.
func New(brief agent.Brief, definition *config.Agent, task int) *agent.Agent {
	r := &role{name: definition.Name, task: task, earlier: map[int]*events.Event{}}
	return agent.New(r, brief, []string{definition.Prompt, prompt})
}

type role struct {
	name string
	task int
	// call is the commander's call that dispatched this task, once that has been seen.
	call    string
	earlier map[int]*events.Event
}

func (r *role) Sees(e *events.Event) bool {
	return (e.Task == r.task || e.Kind == events.Message) && projections.InSlice(r.name, e)
}

func (r *role) Apply(loop *engine.Loop, e *events.Event) bool {
	switch {
	case e.Task == r.task && projections.IsDispatch(e):
		r.call, r.earlier = e.Data.Call, nil
		loop.Hear(e.Seq, e.Data.Text)
	case e.Task == r.task:
		return false
	case r.call != "":
	case projections.IsDispatch(e):
		r.earlier[e.Task] = e
	case projections.IsReport(e):
		loop.Recall(r.earlier[e.Task].Data.Text, e.Data.Text)
	}
	return true
}

func (r *role) Audience() (name, call string) { return events.Commander, r.call }
