// Package agent drives the engine from a seat in the group chat. The commander
// and the workers are this same member, each with its own Role.
package agent

import (
	"fmt"
	"sync/atomic"
	"time"

	"orkas/events"
	"orkas/internal/engine"
	"orkas/internal/seat"
	"orkas/internal/tools"
	"orkas/providers"
)

// Role is what sets one kind of agent apart.
type Role interface {
	// Sees selects the part of the agent's slice that it needs. It is called from other goroutines.
	Sees(e *events.Event) bool
	// Apply tells the loop what an event means in this role. It returns false to
	// have it also treated as any agent's reply, call, result or end of work.
	Apply(loop *engine.Loop, e *events.Event) bool
}

// Brief is what an agent is given for a turn.
type Brief struct {
	Workspace   string
	TurnStarted time.Time
	// Instructions are the workspace's own, for every agent.
	Instructions string
	// Notes are further parts of the system prompt.
	Notes    []string
	Tools    tools.Set
	MaxSteps int
	// Model is called once for each incarnation.
	Model func() (providers.Model, error)
}

// ChatTool is a tool that needs no runner: a call of it is a message in the chat.
type ChatTool struct {
	tools.Signature
	Manner engine.Manner
	// Draft returns that message, or an error for the model.
	Draft func(call events.Call) (events.Event, error)
}

// Agent is a seat.Member.
type Agent struct {
	role      Role
	brief     Brief
	chatTools []ChatTool
	specs     []providers.ToolSpec
	model     providers.Model
	loop      *engine.Loop

	// asking is the id of the reply that the model is writing, if any.
	asking string
	cancel func()
	// warned is set once the user has been told that the provider may be dropping context.
	warned bool
	// spent is the event that last said that the budget is.
	spent atomic.Uint64
}

// New returns an agent that has seen nothing yet.
func New(role Role, brief Brief, prompt []string, chatTools ...ChatTool) *Agent {
	a := &Agent{role: role, brief: brief, chatTools: chatTools, cancel: func() {}}
	for _, tool := range brief.Tools {
		a.specs = append(a.specs, tool.Spec())
	}
	for _, tool := range chatTools {
		a.specs = append(a.specs, tool.Spec())
	}
	a.loop = engine.New(systemPrompt(brief, prompt), a.specs)
	return a
}

// Sees implements seat.Member.
func (a *Agent) Sees(e *events.Event) bool { return a.role.Sees(e) }

// Apply implements seat.Member.
func (a *Agent) Apply(e *events.Event) {
	if a.role.Apply(a.loop, e) {
		return
	}
	switch e.Kind {
	case events.ModelReply, events.Message, events.Aside:
		if e.From == events.User {
			a.loop.Finished(e.Data.Call, e.Data.Answer(), nil)
		} else {
			a.loop.Replied(e.Seq, e.Data, a.manner)
		}
	case events.BudgetSpent:
		a.spent.Store(e.Seq)
	case events.Summary:
		a.loop.Summarised(e.Data)
	case events.ToolCall, events.Question:
		a.loop.Started(e.Data.Call)
	case events.ToolResult:
		a.loop.Finished(e.Data.Call, e.Data.Text, e.Data.Images)
	case events.Stop, events.Failure, events.TaskEnded, events.TurnClosing, events.TurnEnded:
		a.loop.Rest()
	}
}

// Act implements seat.Member.
func (a *Agent) Act(s *seat.Seat) {
	var drafts []events.Event
	for _, call := range a.loop.Ready() {
		if !s.Proposed(startID(s, call)) {
			drafts = append(drafts, a.start(s, call))
		}
	}
	if len(drafts) > 0 {
		s.Propose(drafts...)
	}

	if err := a.loop.Stuck(); err != nil {
		fail(s, fmt.Sprintf("stuck.%d.%d", s.Task, s.Since), events.Data{}, err)
	}

	next := ""
	if a.loop.Due() {
		next = fmt.Sprintf("reply.%d.%d.%d", s.Task, s.Since, a.loop.Outputs()+1)
	}
	if next == a.asking {
		return
	}
	a.cancel() // an earlier incarnation's reply may have been committed meanwhile
	if a.asking = next; next != "" {
		a.ask(s, next)
	}
}
