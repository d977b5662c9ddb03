package client

import (
	"context"
	"errors"

	"orkas/events"
	"orkas/projections"
)

var errTurnOver = errors.New("the turn is over")

// Outcome is how a turn stands when waiting for it is over: Done with an answer,
// Failed, Stopped or Parked for a reason, or Blocked on what it Asks.
type Outcome struct {
	Status         events.Status
	Answer, Reason string
	Asks           []projections.Ask
}

// Asker is told what waits for the user, whenever that changes. It must not
// block, and reports whether it will see to the answers.
type Asker func(open []projections.Ask) (answering bool)

// Wait shows the turn's events to watcher until it ends or needs an answer
// that asker will not give, and carries it on if the host is lost.
func (t *Turn) Wait(ctx context.Context, watcher Watcher, asker Asker) (Outcome, error) {
	w := &waiter{Turn: t, ctx: ctx, watcher: watcher, asker: asker, from: t.from}
	start := t.start
	err := t.client.Follow(ctx, t.Conversation, func(string) uint64 { return start - 1 }, Watcher{Event: w.event, Live: w.live, CaughtUp: w.caughtUp})
	if !errors.Is(err, errTurnOver) {
		return w.outcome, err
	}
	if w.outcome.Status != events.Done || w.answer == nil {
		return w.outcome, nil
	}
	err = w.answer.Unseal(t.client.Blobs(ctx))
	w.outcome.Answer = w.answer.Data.Text
	return w.outcome, err
}

type waiter struct {
	*Turn
	ctx     context.Context
	watcher Watcher
	asker   Asker
	from    uint64

	floor   projections.Floor
	asks    projections.Asks
	answer  *events.Event
	outcome Outcome
	// current is set once the events are no longer those of the past.
	current bool
}

func (w *waiter) event(e *events.Event, raw []byte) error {
	if e.Seq >= w.from {
		if err := w.watcher.Event(e, raw); err != nil {
			return err
		}
	}
	asked := len(w.asks.Open)
	if w.floor.Apply(e); e.Kind == events.ApprovalRequest && !e.Data.Automatic {
		// Nobody can approve what they have seen only the start of.
		if err := e.Unseal(w.client.Blobs(w.ctx)); err != nil {
			return err
		}
	}
	if e.Kind != events.ApprovalRequest || !e.Data.Automatic {
		w.asks.Apply(e)
	}
	switch {
	case e.Kind == events.Message && e.AddressedTo(events.User):
		w.answer = e
	case e.Kind == events.TurnEnded:
		w.asker(nil)
		w.outcome = Outcome{Status: e.Data.Status, Reason: e.Data.Text}
		return errTurnOver
	case w.current && (asked != len(w.asks.Open) || e.Kind == events.TurnWaiting || e.Kind == events.TurnInterrupted):
		return w.consider()
	}
	return nil
}

// consider ends the wait if the turn cannot go on without something that this client will not give.
// After a question the rest of the team is still seen to its end, but a request for approval holds up its own agent's tools.
func (w *waiter) consider() error {
	switch {
	case w.floor.Parked:
		w.outcome = Outcome{Status: events.Parked, Reason: w.floor.Interruption}
	case w.asker(w.asks.Open) || !w.floor.Waiting && len(w.asks.Of(events.ApprovalRequest)) == 0:
		return nil
	default:
		w.outcome = Outcome{Status: events.Blocked, Asks: w.asks.Open}
	}
	return errTurnOver
}

func (w *waiter) live(e *events.Event, raw []byte) error {
	if e.Kind == events.Fault {
		return errors.New(e.Data.Text)
	} else if w.watcher.Live == nil {
		return nil
	}
	return w.watcher.Live(e, raw)
}

func (w *waiter) caughtUp() error {
	w.current = true
	if err := w.consider(); err != nil {
		return err
	}
	return w.resume(w.ctx, true)
}
