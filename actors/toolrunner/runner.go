// Package toolrunner runs the tool calls of one agent's task, and gives each exactly one result.
package toolrunner

import (
	"context"
	"fmt"
	"slices"

	"orkas/events"
	"orkas/internal/seat"
	"orkas/internal/secrets"
	"orkas/internal/tools"
)

const outcomeUnknown = "interrupted, outcome unknown. The call may have run in whole or in part: check what it did before you repeat it."

// Bench is the part of a runner that outlives its restarts. It knows which
// calls may have had their effect already, and so must never be run again.
type Bench struct {
	Task      int
	Tools     tools.Set
	Workspace tools.Workspace
	Redactor  secrets.Redactor
	// Inherited is the last event from before this bench; an earlier host may have begun any call up to there.
	Inherited uint64

	// begun holds the unanswered calls that an incarnation of this runner has begun.
	begun map[string]bool
}

// Runner is a seat.Member.
type Runner struct {
	bench *Bench
	// waiting are the calls without a result that this incarnation has not taken up.
	waiting []*events.Event
}

// New returns a runner for bench.
func New(bench *Bench) *Runner {
	if bench.begun == nil {
		bench.begun = map[string]bool{}
	}
	return &Runner{bench: bench}
}

// Sees implements seat.Member.
func (r *Runner) Sees(e *events.Event) bool {
	return e.Task == r.bench.Task && (e.Kind == events.ToolCall || e.Kind == events.ToolResult)
}

// Apply implements seat.Member.
func (r *Runner) Apply(e *events.Event) {
	if e.Kind == events.ToolCall {
		r.waiting = append(r.waiting, e)
		return
	}
	delete(r.bench.begun, e.Data.Call)
	r.waiting = slices.DeleteFunc(r.waiting, func(call *events.Event) bool { return call.Data.Call == e.Data.Call })
}

// Act implements seat.Member.
func (r *Runner) Act(s *seat.Seat) {
	for _, e := range r.waiting {
		r.run(s, e)
	}
	r.waiting = nil
}

func (r *Runner) run(s *seat.Seat, e *events.Event) {
	call := events.Call{ID: e.Data.Call, Tool: e.Data.Tool, Arguments: e.Data.Arguments}
	answer := func(result events.Data) {
		s.Propose(events.Event{ID: fmt.Sprint("result.", e.Seq), Kind: events.ToolResult, To: []string{e.From}, Data: result})
	}
	// The tool is missing only if the agent's file changed while the turn was interrupted.
	tool := r.bench.Tools.Find(call.Tool)
	if tool == nil || !tool.ReadOnly && (e.Seq <= r.bench.Inherited || r.bench.begun[call.ID]) {
		answer(events.FailedResult(call, outcomeUnknown))
		return
	}
	if err := r.bench.Redactor.Check(call.Arguments); err != nil {
		answer(events.FailedResult(call, err.Error()))
		return
	}
	r.bench.begun[call.ID] = true
	s.Go(func(ctx context.Context) func() {
		output, err := tool.Run(ctx, r.bench.Workspace, call.Arguments)
		result := events.Data{Call: call.ID, Tool: call.Tool, Status: events.Done, Text: output}
		if err != nil {
			result = events.FailedResult(call, err.Error())
		}
		return func() { answer(result) }
	})
}
