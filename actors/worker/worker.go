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

// A worker recalls the start of the request and report of its agent's latest tasks.
const (
	recalledTasks = 4
	recalledBytes = 2 << 10
)

// New returns the worker for a task. Its context is that task's events, after
// what it recalls of the tasks that had finished when this one was dispatched.
// Tasks that run side by side know nothing of each other.
func New(brief agent.Brief, definition *config.Agent, task int) *agent.Agent {
	r := &role{name: definition.Name, task: task, requests: map[int]string{}}
	return agent.New(r, brief, []string{definition.Prompt, prompt})
}

type role struct {
	name string
	task int
	// call is the commander's call that dispatched this task, once that has been seen.
	call     string
	requests map[int]string
	reports  []*events.Event
}

func (r *role) Sees(e *events.Event) bool {
	return (e.Task == r.task || e.Kind == events.Message) && projections.InSlice(r.name, e)
}

func (r *role) Apply(loop *engine.Loop, e *events.Event) bool {
	switch {
	case e.Task == r.task && projections.IsDispatch(e):
		for _, report := range r.reports[max(len(r.reports)-recalledTasks, 0):] {
			loop.Recall(events.Clip(r.requests[report.Task], recalledBytes), events.Clip(report.Data.Text, recalledBytes))
		}
		r.call, r.requests, r.reports = e.Data.Call, nil, nil
		loop.Hear(e.Seq, e.Data.Text)
	case e.Task == r.task:
		return false
	case r.call != "":
	case projections.IsDispatch(e):
		r.requests[e.Task] = e.Data.Text
	case projections.IsReport(e):
		r.reports = append(r.reports, e)
	}
	return true
}

func (r *role) Audience() (name, call string) { return events.Commander, r.call }
