package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/projections"
)

const outcomeBytes = 400

// AsConversation performs each run as a client of the home's host would.
func AsConversation(dir home.Home) Performer {
	return func(ctx context.Context, s control.Schedule, run control.Run) (events.Status, string) {
		c := client.New(dir, nil)
		defer c.Close()
		outcome, err := converse(ctx, c, s, run)
		if err != nil {
			outcome = client.Outcome{Status: events.Failed, Reason: err.Error()}
		}
		return outcome.Status, events.Headline(cmp.Or(outcome.Answer, outcome.Reason), outcomeBytes)
	}
}

func converse(ctx context.Context, c *client.Client, s control.Schedule, run control.Run) (outcome client.Outcome, err error) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	begun, err := c.List(ctx, control.Query{ID: run.Conversation})
	for ; errors.Is(err, client.ErrNoHost) && ctx.Err() == nil; begun, err = c.List(ctx, control.Query{ID: run.Conversation}) {
		time.Sleep(5 * time.Millisecond) // a host that is starting listens last
	}
	if err != nil {
		return outcome, err
	}
	terminal, err := Terminal(c.Home(), s)
	if err != nil {
		return outcome, err
	}
	// The run is the first turn. Any others are the user's own.
	turn := c.Turn(control.Listing{ID: run.Conversation, Turn: 1, TurnSeq: 1}, terminal)
	if len(begun) == 0 {
		if err := turn.Send(ctx, client.Message{Text: s.Prompt, Agent: s.Agent, Scheduled: true}); err != nil {
			return outcome, err
		}
		_ = turn.Rename(ctx, title(s, run)) // else the prompt is the title
	}
	return tend(ctx, turn, time.Duration(s.PatienceSeconds*float64(time.Second)))
}

func title(s control.Schedule, run control.Run) string {
	zone, _ := LoadZone(s.Zone) // a schedule that runs has a valid one
	return s.Name + ", " + run.Started.In(zone).Format("2 Jan 15:04")
}

// tend waits for a turn. It refuses a request for approval that nobody answers, and ends the turn over a question.
func tend(ctx context.Context, turn *client.Turn, patience time.Duration) (client.Outcome, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var unanswered atomic.Pointer[string]
	waits := &deadlines{patience: patience, expire: func(ask projections.Ask) {
		var err error
		if ask.Kind == events.ApprovalRequest {
			err = turn.Answer(ctx, ask, fmt.Sprintf("this is a scheduled run, and nobody answered within %s", patience), events.Denied)
		} else {
			unanswered.Store(&ask.Text)
			_, err = turn.Stop(ctx)
		}
		if err != nil {
			fail(err)
		}
	}}
	defer waits.update(nil)
	outcome, err := turn.Wait(ctx, client.Watcher{Event: func(*events.Event, []byte) error { return nil }}, waits.update)
	if question := unanswered.Load(); question != nil && outcome.Status == events.Stopped {
		outcome.Reason = fmt.Sprintf("nobody answered within %s: %s", patience, *question)
	}
	return outcome, cmp.Or(context.Cause(ctx), err)
}

// deadlines calls expire for each ask that stays open for patience.
type deadlines struct {
	patience time.Duration
	expire   func(projections.Ask)
	timers   map[uint64]*time.Timer
}

func (d *deadlines) update(open []projections.Ask) (answering bool) {
	for seq, timer := range d.timers {
		if !slices.ContainsFunc(open, func(ask projections.Ask) bool { return ask.Seq == seq }) {
			timer.Stop()
		}
	}
	timers := map[uint64]*time.Timer{}
	for _, ask := range open {
		if timers[ask.Seq] = d.timers[ask.Seq]; timers[ask.Seq] == nil {
			timers[ask.Seq] = time.AfterFunc(d.patience, func() { d.expire(ask) })
		}
	}
	d.timers = timers
	return true
}
