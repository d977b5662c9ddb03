package toolrunner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"orkas/events"
	"orkas/internal/seat"
	"orkas/projections"
)

// Approvals is the asking side of the one approval mechanism. It belongs to an
// actor, which passes it the requests and answers that it sees.
type Approvals struct {
	// Inherited is the last event from before this room. An answer up to there was for work that may have been done.
	Inherited uint64
	requests  []*request
}

type request struct {
	call, subject string
	concerns      []events.Concern
	// seq is 0 until the request is committed, and answer nil until it has one.
	seq    uint64
	id     string
	answer *events.Event
	// waiter is set while a call waits for the answer.
	waiter chan *events.Event
}

// Apply folds in the next event.
func (a *Approvals) Apply(e *events.Event) {
	switch e.Kind {
	case events.ApprovalRequest:
		if i := slices.IndexFunc(a.requests, func(r *request) bool { return r.id == e.ID }); i >= 0 {
			a.requests[i].seq = e.Seq
		} else {
			a.requests = append(a.requests, &request{call: e.Data.Call, subject: e.Data.Text, concerns: e.Data.Concerns, seq: e.Seq, id: e.ID})
		}
	case events.Approval:
		for _, r := range a.requests {
			if r.seq != e.Data.Answers {
				continue
			}
			if r.answer = e; r.waiter != nil {
				r.waiter <- e
				r.waiter = nil
			}
		}
	case events.ToolResult:
		a.requests = slices.DeleteFunc(a.requests, func(r *request) bool { return r.call == e.Data.Call })
	}
}

// heldBy returns the request that has kept a call from having any effect before this room, if there is one.
func (a *Approvals) heldBy(call string) *request {
	i := slices.IndexFunc(a.requests, func(r *request) bool { return r.call == call })
	if i < 0 || !a.requests[i].usable(a.Inherited) || a.tookBack(call) {
		return nil
	}
	return a.requests[i]
}

// tookBack reports whether a call has run, and asked about a change that it had made.
func (a *Approvals) tookBack(call string) bool {
	return slices.ContainsFunc(a.requests, func(r *request) bool {
		return r.call == call && projections.AskedAfterwards(r.concerns)
	})
}

func (r *request) usable(inherited uint64) bool {
	return r.answer == nil || r.answer.Seq > inherited || r.answer.Data.Status == events.Denied
}

// Consent returns the function by which work for a call asks the user, from its own goroutine.
func (a *Approvals) Consent(s *seat.Seat, call events.Call) func(context.Context, string, []events.Concern) error {
	return func(ctx context.Context, subject string, concerns []events.Concern) error {
		waiter := make(chan *events.Event, 1)
		s.Post(ctx, func() { a.ask(s, call, &request{call: call.ID, subject: subject, concerns: concerns, waiter: waiter}) })
		select {
		case <-ctx.Done():
			return ctx.Err()
		case answer := <-waiter:
			if answer.Data.Status.Allows() {
				return nil
			}
			return fmt.Errorf("not run: it needs approval (%s), and that was denied: %s. Do not try to get round that: go on without it, or tell the user",
				projections.Reasons(concerns), cmp.Or(answer.Data.Text, "the user said no"))
		}
	}
}

// ask takes over the same request from before a restart, or else makes it.
func (a *Approvals) ask(s *seat.Seat, call events.Call, wanted *request) {
	for _, r := range a.requests {
		if r.call == call.ID && r.usable(a.Inherited) && r.subject == wanted.subject && slices.Equal(r.concerns, wanted.concerns) {
			if r.answer != nil {
				wanted.waiter <- r.answer
			} else {
				r.waiter = wanted.waiter
			}
			return
		}
	}
	wanted.id, a.requests = events.NewID(), append(a.requests, wanted)
	s.Propose(events.Event{ID: wanted.id, Kind: events.ApprovalRequest, Data: events.Data{Call: call.ID, Tool: call.Tool, Text: wanted.subject, Concerns: wanted.concerns}})
}
