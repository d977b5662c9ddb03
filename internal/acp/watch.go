package acp

import (
	"context"
	"errors"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/display"
	"orkas/internal/markup"
	"orkas/projections"
)

// watch follows a conversation for the view. It starts before a prompt is sent,
// so that it misses neither what other windows did nor a reply's first words.
// Its client is its own, so that an idle editor neither attends nor keeps a host.
type watch struct {
	client *client.Client
	ctx    context.Context
	end    context.CancelCauseFunc

	// current is set once it has caught up with the journal.
	current bool
	turn    *client.Turn
	// asking withdraws the permission request for each request for approval.
	asking map[uint64]context.CancelFunc
}

func (s *session) startWatch() *watch {
	w := &watch{client: client.New(s.agent.home, client.Launch), asking: map[uint64]context.CancelFunc{}}
	w.ctx, w.end = context.WithCancelCause(context.Background())
	locked := func(change func()) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer s.changed.Broadcast()
		if w.ctx.Err() == nil {
			change()
		}
		return w.ctx.Err()
	}
	watcher := client.Watcher{
		Event: func(e *events.Event, _ []byte) error {
			if err := e.Unseal(w.client.Blobs(w.ctx)); err != nil {
				return err
			}
			return locked(func() {
				s.view.show(e)
				s.seekApprovals(w)
			})
		},
		Live:    func(e *events.Event, _ []byte) error { return locked(func() { s.view.stream(e) }) },
		Rewound: func(string) { w.end(errors.New(strings.TrimSuffix(display.Rewound, "."))) },
		CaughtUp: func() error {
			return locked(func() {
				if !w.current {
					s.view.tuneIn()
				}
				w.current = true
			})
		},
	}
	go func() {
		defer w.client.Close()
		head, err := s.realign(w.ctx, w.client)
		if err == nil {
			err = w.client.Follow(w.ctx, string(s.id), func(string) uint64 { return head }, watcher)
		}
		_ = locked(func() { w.end(err) }) // it may have ended already
	}()
	return w
}

// seekApprovals keeps one permission request open for each request for approval that is.
func (s *session) seekApprovals(w *watch) {
	asks := &s.view.state.Asks
	for seq, withdraw := range w.asking {
		if asks.Find(seq) == nil {
			withdraw()
			delete(w.asking, seq)
		}
	}
	for _, ask := range asks.Of(events.ApprovalRequest) {
		if w.turn == nil || w.asking[ask.Seq] != nil || ask.Seq == s.view.automatic {
			continue
		}
		ctx, withdraw := context.WithCancel(w.ctx)
		w.asking[ask.Seq] = withdraw
		request, turn := s.permissionRequest(ask), w.turn
		go func() {
			response, err := s.agent.editor.RequestPermission(ctx, request)
			select {
			case <-s.agent.editor.Done():
				return // the turn is being stopped
			default:
			}
			// An editor that cannot ask, or gives up asking, has not allowed it.
			answer := events.Denied
			if chosen := response.Outcome.Selected; err == nil && chosen != nil {
				if status := events.Status(chosen.OptionId); status.Allows() {
					answer = status
				}
			}
			if ctx.Err() == nil {
				if err := turn.Answer(ctx, ask, "", answer); ctx.Err() == nil && err != nil {
					w.end(err)
				}
			}
		}()
	}
}

func (s *session) permissionRequest(ask projections.Ask) sdk.RequestPermissionRequest {
	id := callID(ask.Task, ask.Call)
	call := sdk.ToolCallUpdate{
		ToolCallId: id, Status: sdk.PatchSet(sdk.ToolCallStatusPending),
		Title:   sdk.PatchSet(display.Safe(callTitle(projections.Label(ask.From, ask.Task), ask.Tool, ask.Text))),
		Content: sdk.PatchSet(append(textContent(markup.Code(display.Ask(ask))), s.view.diffs[id]...)),
	}
	options := []sdk.PermissionOption{
		{OptionId: sdk.PermissionOptionId(events.AllowedOnce), Kind: sdk.PermissionOptionKindAllowOnce, Name: "Allow once"},
		{OptionId: sdk.PermissionOptionId(events.AllowedForRun), Kind: sdk.PermissionOptionKindAllowAlways, Name: "Allow for this run"},
	}
	if events.WholeRun(ask.Concerns) {
		options = options[1:]
		options[0].Kind = sdk.PermissionOptionKindAllowOnce // the least that can be allowed
	}
	if events.Lasting(ask.Concerns) {
		options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(events.AllowedAlways), Kind: sdk.PermissionOptionKindAllowAlways, Name: "Always allow"})
	}
	deny := sdk.PermissionOption{OptionId: sdk.PermissionOptionId(events.Denied), Kind: sdk.PermissionOptionKindRejectOnce, Name: "Deny"}
	return sdk.RequestPermissionRequest{SessionId: s.id, ToolCall: call, Options: append(options, deny)}
}
