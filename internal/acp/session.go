package acp

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/secrets"
	"orkas/projections"
)

// session is a conversation that is open in the editor.
type session struct {
	agent     *agent
	id        sdk.SessionId
	workspace string
	// connectors are the editor's MCP servers.
	connectors []byte

	mu sync.Mutex
	// changed is signalled when the view moves on, the watch ends, or a prompt does.
	changed sync.Cond
	view    *view
	// watch is shared by the prompts under way, and nil when there are none.
	watch   *watch
	prompts int
	// cancelled ends when the editor cancels those prompts.
	cancelled context.Context
	interrupt context.CancelFunc
	closed    bool
	warned    []string
}

func newSession(a *agent, id sdk.SessionId, workspace string) *session {
	s := &session{agent: a, id: id, workspace: workspace}
	s.changed.L = &s.mu
	s.cancelled, s.interrupt = context.WithCancel(context.Background())
	s.view = newView(s.update)
	return s
}

func (s *session) update(update sdk.SessionUpdate) {
	// This fails only if the editor has gone, which Serve deals with.
	_ = s.agent.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: s.id, Update: update})
}

// prompt sends a message, and returns once the editor has seen the turn end or come to a question.
func (s *session) prompt(request context.Context, m message) (sdk.PromptResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The library ends request for a newer prompt too, so it only tells whether a cancel was meant for this one.
	if s.cancelled.Err() != nil {
		if request.Err() != nil || s.closed {
			return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
		}
		s.cancelled, s.interrupt = context.WithCancel(context.Background())
	}
	s.view.voice.listen()
	if s.prompts++; s.watch == nil {
		s.watch = s.startWatch()
	}
	defer s.leave()
	w, cancelled := s.watch, s.cancelled
	if err := s.await(func() bool { return w.current }); err != nil {
		return sdk.PromptResponse{}, err
	}
	s.view.typed = append(s.view.typed, m.text)
	begun := s.view.state.Head > 0

	s.mu.Unlock()
	outcome, last, err := s.take(cancelled, w, m, begun)
	s.mu.Lock()
	if err == nil {
		err = s.await(func() bool { return s.view.state.Head >= last })
	}
	response := sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn, Usage: usageOf(s.view.state.Usage)}
	switch {
	case err != nil:
		return response, cmp.Or(context.Cause(w.ctx), err)
	case outcome.Status == events.Stopped, cancelled.Err() != nil:
		response.StopReason = sdk.StopReasonCancelled
	case outcome.Status == events.Failed, outcome.Status == events.Parked:
		return response, errors.New(outcome.Reason)
	}
	return response, nil
}

// take starts or joins a turn, and returns its outcome and the event that settled that.
func (s *session) take(cancelled context.Context, w *watch, m message, begun bool) (outcome client.Outcome, last uint64, err error) {
	if begun { // sending would start the id afresh, behind the view
		if found, err := w.client.List(w.ctx, control.Query{ID: string(s.id)}); err != nil || len(found) == 0 {
			return outcome, 0, cmp.Or(err, errors.New("this conversation has been deleted: start a new one in the editor"))
		}
	}
	keys, keysErr := secrets.Open(s.agent.home).Load()
	terminal := control.Terminal{Workspace: s.workspace, Environ: os.Environ(), Keys: keys, Attachments: m.attachments, Connectors: s.connectors}
	turn := w.client.Turn(control.Listing{ID: string(s.id)}, terminal)
	turn.Attend()
	if err := turn.Send(w.ctx, client.Message{Text: m.text}); err != nil {
		return outcome, 0, errors.Join(err, keysErr)
	}
	if keysErr != nil {
		turn.Warnings = append(turn.Warnings, keysErr.Error())
	}
	s.joined(w, turn)
	defer context.AfterFunc(cancelled, func() {
		if _, err := turn.Stop(w.ctx); err != nil {
			w.end(err)
		}
	})()
	outcome, err = turn.Wait(w.ctx, client.Watcher{Event: func(e *events.Event, _ []byte) error {
		last = e.Seq
		return nil
	}}, func(open []projections.Ask) bool {
		return slices.ContainsFunc(open, func(ask projections.Ask) bool { return ask.Kind == events.ApprovalRequest })
	})
	return outcome, last, err
}

// joined gives the watch a turn to answer requests for approval with, and passes on new warnings.
func (s *session) joined(w *watch, turn *client.Turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, warning := range turn.Warnings {
		if !slices.Contains(s.warned, warning) {
			s.warned = append(s.warned, warning)
			s.view.voice.say("*Warning:* " + warning + ".")
		}
	}
	w.turn = turn
	s.seekApprovals(w)
}

// await waits, with the lock released, until done reports true or the watch ends.
func (s *session) await(done func() bool) error {
	for !done() && s.watch.ctx.Err() == nil {
		s.changed.Wait()
	}
	return context.Cause(s.watch.ctx)
}

func (s *session) leave() {
	if s.prompts--; s.prompts == 0 {
		s.watch.end(nil)
		s.view.voice.yield()
		s.watch, s.view.typed = nil, nil
		s.changed.Broadcast()
	}
}

func (s *session) busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.prompts > 0
}

// cancel stops the turn of the prompts under way, and waits for them to end.
func (s *session) cancel() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interrupt()
	for stopping := s.cancelled; s.prompts > 0 && s.cancelled == stopping; {
		s.changed.Wait()
	}
}

func (s *session) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.cancel()
}
