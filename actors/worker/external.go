package worker

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/external"
	"orkas/internal/home"
	"orkas/internal/seat"
	"orkas/internal/undo"
	"orkas/projections"
)

// Outside is what it takes to run another program's agent.
type Outside struct {
	Home    home.Home
	Environ config.Environ
	// Approvals is this incarnation's own.
	Approvals interface {
		Apply(e *events.Event)
		Consent(s *seat.Seat, call events.Call) func(context.Context, string, []events.Concern) error
	}
	Undo *undo.Recorder
	// Running keeps the turn's changes from being recorded, and the host from leaving, until done.
	Running func() (done func())
}

// External is a seat.Member that has another program work on a task. A run of
// that program begins with a call that asks for consent, and ends with a reply
// that has seen its requests. The first prompt follows the call's result, so a
// run whose call has no result has done nothing.
type External struct {
	Outside
	role       *role
	brief      agent.Brief
	definition *config.Agent
	prompt     []string
	since      uint64
	story      story

	// runs counts those of this spell that have ended. begun is set once the next one's call has a result.
	runs  int
	begun bool
	// committed has the ids of this spell's events, and open those of its calls without a result.
	committed, open map[string]bool
	// awaited has who waits for an event, by its id or, for a result, by resultOf its call.
	awaited map[string]chan *events.Event
	run     *run
}

// NewExternal returns the worker for a task whose agent is another program's.
func NewExternal(outside Outside, brief agent.Brief, definition *config.Agent, task projections.Task, holdsFloor bool) *External {
	brief.Tools = external.Bridged(brief.Tools)
	return &External{
		Outside: outside, role: newRole(definition, task), brief: brief, definition: definition, since: task.Started,
		prompt:    append(promptFor(definition, task, holdsFloor), brief.Notes...),
		committed: map[string]bool{}, open: map[string]bool{}, awaited: map[string]chan *events.Event{},
	}
}

// Sees implements seat.Member.
func (x *External) Sees(e *events.Event) bool { return x.role.Sees(e) }

// Apply implements seat.Member.
func (x *External) Apply(e *events.Event) {
	if e.Task != x.role.task {
		x.role.overhear(e)
		return
	}
	if x.story.apply(x.role, e); e.Seq <= x.since {
		return
	}
	x.Approvals.Apply(e)
	x.committed[e.ID] = true
	x.deliver(e.ID, e)
	switch {
	case e.Kind == events.ToolCall:
		x.open[e.Data.Call] = true
	case e.Kind == events.ToolResult:
		delete(x.open, e.Data.Call)
		x.begun = x.begun || e.Data.Call == x.launchID()
		x.deliver(resultOf(e.Data.Call), e)
	case e.From == x.role.name && e.Data.Seen != 0:
		x.runs, x.begun, x.run = x.runs+1, false, nil
	}
}

func (x *External) deliver(key string, e *events.Event) {
	if waiter := x.awaited[key]; waiter != nil {
		delete(x.awaited, key)
		waiter <- e
	}
}

func resultOf(call string) string { return "result of " + call }

func (x *External) launchID() string { return fmt.Sprintf("launch_%d_%d", x.since, x.runs) }

// outcomeID names the reply or the failure that ends the present run.
func (x *External) outcomeID() string {
	return fmt.Sprintf("outcome.%d.%d.%d", x.role.task, x.since, x.runs)
}

// Act implements seat.Member.
func (x *External) Act(s *seat.Seat) {
	switch {
	case x.run != nil:
		// As for any worker, a call that has started is let finish.
		if len(x.open) == 0 && x.story.latest() > x.run.told {
			x.run.interrupt()
		}
	case x.story.latest() == 0, x.committed[x.outcomeID()]:
	case x.begun:
		s.Propose(events.Event{ID: x.outcomeID(), Kind: events.Failure, Data: events.Data{
			Text: "interrupted, outcome unknown: it had begun when Orkas stopped, and may have done its work in whole or in part",
		}})
	default:
		r, id := newRun(x, s), x.outcomeID()
		x.run = r
		s.Go(func(ctx context.Context) func() {
			outcome := r.work(ctx)
			outcome.ID = id
			return func() { s.Propose(outcome) }
		})
	}
}

// opening is the first prompt of a run: a new process knows nothing but what the journal does.
func (x *External) opening() string {
	var parts []string
	for _, part := range append(slices.Clip(x.prompt), x.story.background()) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(append(parts, "The request:\n"), "\n\n")
}
