// Package toolrunner runs the tool calls of one agent's task, asks for the
// consent that they need, and gives each exactly one result.
package toolrunner

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"orkas/events"
	"orkas/internal/seat"
	"orkas/internal/secrets"
	"orkas/internal/tools"
)

const outcomeUnknown = "interrupted, outcome unknown. The call may have run in whole or in part: check what it did before you repeat it."

// Bench is the part of a runner that outlives its restarts. It knows which
// calls may have had their effect already, and so must never be run again.
type Bench struct {
	Agent     string
	Task      int
	Tools     tools.Set
	Workspace tools.Workspace
	Redactor  secrets.Redactor
	// Inherited is the last event from before this room; an earlier one may have begun any call up to there.
	Inherited uint64

	// begun holds the unanswered calls that an incarnation of this runner has begun.
	begun map[string]bool
}

// Runner is a seat.Member.
type Runner struct {
	bench     *Bench
	approvals Approvals
	// waiting are the calls without a result that this incarnation has not taken up.
	waiting []*events.Event
	// stamps has, by path, the content that the agent last saw of each file.
	stamps sync.Map
}

// New returns a runner for bench.
func New(bench *Bench) *Runner {
	if bench.begun == nil {
		bench.begun = map[string]bool{}
	}
	return &Runner{bench: bench, approvals: Approvals{Inherited: bench.Inherited}}
}

// Sees implements seat.Member.
func (r *Runner) Sees(e *events.Event) bool {
	switch e.Kind {
	case events.ToolCall, events.ToolResult, events.ApprovalRequest, events.Approval:
		return e.Task == r.bench.Task && !e.Data.External && (e.From == r.bench.Agent || e.AddressedTo(r.bench.Agent))
	}
	return false
}

// Apply implements seat.Member.
func (r *Runner) Apply(e *events.Event) {
	r.approvals.Apply(e)
	switch e.Kind {
	case events.ToolCall:
		r.waiting = append(r.waiting, e)
	case events.ToolResult:
		delete(r.bench.begun, e.Data.Call)
		r.waiting = slices.DeleteFunc(r.waiting, func(call *events.Event) bool { return call.Data.Call == e.Data.Call })
		for _, file := range e.Data.Files {
			if file.Stamp != "" {
				r.stamps.Store(file.Path, file.Stamp)
			}
		}
	}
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
		s.Propose(events.Event{ID: fmt.Sprint("result.", e.Seq), Kind: events.ToolResult, Data: result})
	}
	// The tool is missing only if the agent's file changed while the turn was interrupted.
	tool := r.bench.Tools.Find(call.Tool)
	held := r.approvals.heldBy(call.ID)
	mayHaveRun := r.bench.begun[call.ID] || e.Seq <= r.bench.Inherited && held == nil
	if tool == nil || !tool.ReadOnly && mayHaveRun {
		reason := outcomeUnknown
		if r.approvals.tookBack(call.ID) {
			reason += ` Its change to guarded files was put back, and stays so: to make it, run the command with access: "guarded".`
		}
		answer(events.FailedResult(call, reason))
		return
	}
	if err := r.bench.Redactor.Check(call.Arguments); err != nil {
		answer(events.FailedResult(call, err.Error()))
		return
	}
	r.bench.begun[call.ID] = true
	workspace := r.bench.Workspace
	workspace.Consent, workspace.Known = r.approvals.Consent(s, call), r.known
	s.Go(func(ctx context.Context) func() {
		var output tools.Result
		var err error
		if held != nil { // its answer counts, even if the tool would no longer ask
			err = workspace.Consent(ctx, held.subject, held.concerns)
		}
		if err == nil {
			output, err = tool.Run(ctx, &workspace, call.Arguments)
		}
		result := events.Data{Call: call.ID, Tool: call.Tool, Status: events.Done, Text: output.Text, Images: output.Images}
		if err != nil {
			result = events.FailedResult(call, err.Error())
		}
		result.Files = output.Files
		return func() { answer(result) }
	})
}

func (r *Runner) known(path string) string {
	if stamp, ok := r.stamps.Load(path); ok {
		return stamp.(string)
	}
	return ""
}
