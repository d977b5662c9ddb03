// Package agent drives the engine from a seat in the group chat. The commander
// and the workers are this same member, each with its own Role.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// Audience is who gets the agent's answer, and the call of theirs that it answers.
	Audience() (name, call string)
}

// Brief is what an agent is given for a turn.
type Brief struct {
	Workspace   string
	TurnStarted time.Time
	Tools       tools.Set
	ModelName   string
	// Model is called once for each incarnation.
	Model func(name string) (providers.Model, error)
}

// ChatTool is a tool that needs no runner: a call of it is a message in the chat.
type ChatTool struct {
	tools.Signature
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
}

// New returns an agent that has seen nothing yet.
func New(role Role, brief Brief, prompt []string, chatTools ...ChatTool) *Agent {
	a := &Agent{role: role, brief: brief, chatTools: chatTools, loop: engine.New(systemPrompt(brief, prompt)), cancel: func() {}}
	for _, tool := range brief.Tools {
		a.specs = append(a.specs, tool.Spec())
	}
	for _, tool := range chatTools {
		a.specs = append(a.specs, tool.Spec())
	}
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
	case events.ModelReply, events.Message:
		a.loop.Replied(e.Data.Seen, e.Data.Text, e.Data.Calls)
	case events.ToolCall:
		a.loop.Started(e.Data.Call)
	case events.ToolResult:
		a.loop.Finished(e.Data.Call, e.Data.Text)
	case events.Stop, events.Failure, events.TaskEnded, events.TurnEnded:
		a.loop.Rest()
	}
}

// Act implements seat.Member.
func (a *Agent) Act(s *seat.Seat) {
	var drafts []events.Event
	for _, call := range a.loop.Ready(a.concurrent) {
		if !s.Proposed(startID(s, call)) {
			drafts = append(drafts, a.start(s, call))
		}
	}
	if len(drafts) > 0 {
		s.Propose(drafts...)
	}

	next := ""
	if a.loop.Due() {
		next = fmt.Sprintf("reply.%d.%d.%d", s.Turn, s.Task, a.loop.Replies()+1)
	}
	if next == a.asking {
		return
	}
	a.cancel() // an earlier incarnation's reply may have been committed meanwhile
	if a.asking = next; next != "" {
		a.ask(s, next)
	}
}

func (a *Agent) ask(s *seat.Seat, id string) {
	if a.model == nil {
		var err error
		if a.model, err = a.brief.Model(a.brief.ModelName); err != nil {
			fail(s, id, events.Data{}, err)
			return
		}
	}
	question, model := a.loop.Question(a.specs), a.model
	a.cancel = s.Go(func(ctx context.Context) func() {
		live := &deltas{send: func(text string) { s.Announce(events.Delta, text) }}
		reply, err := question.Ask(ctx, model, live.add)
		live.close()
		if err != nil {
			return func() { fail(s, id, events.Data{Seen: question.Seen, Usage: reply.Usage}, err) }
		}
		return func() { a.report(s, id, question.Seen, reply) }
	})
}

// report proposes a reply along with the start of its first calls, which saves a sync.
func (a *Agent) report(s *seat.Seat, id string, seen uint64, reply providers.Reply) {
	a.loop.Adopt(reply.Calls)
	draft := events.Event{ID: id, Kind: events.ModelReply, Data: events.Data{
		Text: reply.Text, Calls: reply.Calls, Seen: seen, Model: a.brief.ModelName, Usage: cmp.Or(reply.Usage, &events.Usage{}),
	}}
	if len(reply.Calls) == 0 {
		audience, call := a.role.Audience()
		draft.Kind, draft.To, draft.Data.Call = events.Message, []string{audience}, call
	}
	drafts := []events.Event{draft}
	for _, call := range engine.First(reply.Calls, a.concurrent) {
		drafts = append(drafts, a.start(s, call))
	}
	s.Propose(drafts...)
}

func fail(s *seat.Seat, id string, data events.Data, err error) {
	data.Text = err.Error()
	if fault, ok := errors.AsType[*providers.Error](err); ok && fault.Rejected {
		data.Status = events.Rejected
		if s.Task == 0 && data.Seen != 0 {
			data.Text += "; later turns will leave your message out"
		}
	}
	s.Propose(events.Event{ID: id, Kind: events.Failure, Data: data})
}
