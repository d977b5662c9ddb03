package nodes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"orkas/events"
	"orkas/internal/seat"
)

const (
	// maxLosses keeps a task that brings nodes down from bringing them all down.
	maxLosses = 3
	// An offer is made again after firstRetry, and then ever less often, up to once a beat.
	firstRetry = 25 * time.Millisecond
	// noticeBeats is when the user is told that a task is waiting.
	noticeBeats = 6
	inboxSize   = 1024
)

// dispatch is a relay's work, all in one goroutine: it finds a node, and another if that one is lost.
type dispatch struct {
	*Post
	relay    *Relay
	place    seat.Place
	announce func(events.Kind, string)
	task     string

	slice []*events.Event
	// begun is set once slice has an event of the task's own.
	begun   bool
	effects effects
	vigil   vigil
	losses  int
	// waiting counts the beats without a node.
	waiting int

	// Either an attempt is under way, or offers with this nonce are out, or neither while a held call is withdrawn.
	attempt *attempt
	nonce   string
	retry   *time.Timer
	delay   time.Duration
}

// run returns nil once ctx ends, and before that only why the task cannot go on.
func (d *dispatch) run(ctx context.Context) error {
	d.vigil = newVigil(d.Desk.roster.Patience)
	beats := time.NewTicker(beat)
	defer beats.Stop()
	if err := d.awaitHub(ctx, beats.C); err != nil || ctx.Err() != nil {
		return err
	}
	d.Desk.mu.RLock()
	defer d.Desk.mu.RUnlock()
	inbox := make(chan *nats.Msg, inboxSize)
	for _, pattern := range []string{subject(d.place.Name, say, "*", d.task, "*"), subject(d.place.Name, here, "*")} {
		subscription, err := d.Desk.conn.ChanSubscribe(pattern, inbox)
		if err != nil {
			return fmt.Errorf("the hub has closed the connection (%w)", err)
		}
		defer func() { _ = subscription.Unsubscribe() }() // fails only if the connection has closed
	}
	d.retry = time.NewTimer(0)
	defer d.retry.Stop()
	defer d.fence()
	d.catchUp()
	d.seek()
	for err := error(nil); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-d.relay.news:
			d.catchUp()
		case <-d.retry.C:
			d.offer()
		case m := <-inbox:
			err = d.hear(m)
		case <-beats.C:
			err = d.tick()
		}
		if err != nil {
			return err
		}
	}
}

func (d *dispatch) awaitHub(ctx context.Context, beats <-chan time.Time) error {
	for !d.vigil.hopeless() {
		select {
		case <-ctx.Done():
			return nil
		case <-d.Desk.dialled:
			return d.Desk.err
		case <-beats:
			if d.vigil.tick(false); d.vigil.unheard == noticeBeats {
				d.notify("%s is waiting for the hub at %s", d.place.Name, d.Desk.roster.Hub)
			}
		}
	}
	return d.noHub()
}

func (d *dispatch) noHub() error {
	return fmt.Errorf("the hub at %s could not be reached for %s", d.Desk.roster.Hub, d.vigil.waited())
}

// catchUp folds in the events that the relay has been given, and passes them on.
func (d *dispatch) catchUp() {
	for _, e := range d.relay.take() {
		if e.Task == d.place.Task {
			d.begun = true
			d.effects.apply(e)
		} else if d.begun && e.Kind != events.BudgetSpent {
			continue // a worker recalls only what came before its task
		}
		if d.slice = append(d.slice, e); d.attempt != nil {
			d.pass(e)
		}
	}
}

func (d *dispatch) seek() {
	d.nonce, d.delay, d.waiting = events.NewID(), firstRetry, 0
	d.vigil.heard()
	d.offer()
}

func (d *dispatch) offer() {
	if d.nonce == "" {
		return
	}
	to := subject(d.place.Name, offers)
	if node := d.effects.node(); node != "" {
		to = subject(d.place.Name, offers, node)
	}
	_ = d.Desk.conn.Publish(to, line(offer{d.task, d.nonce, d.Desk.roster.Patience})) // it is made again
	d.retry.Reset(d.delay)
	d.delay = min(2*d.delay, beat)
}

func (d *dispatch) tick() error {
	conn, bound := d.Desk.conn, d.effects.node()
	switch d.vigil.tick(conn.IsConnected()); {
	case conn.IsClosed():
		return errors.New("the hub no longer accepts this machine's credentials")
	case d.vigil.hopeless() && !conn.IsConnected():
		return d.noHub()
	case d.attempt != nil && (d.vigil.dead() || d.vigil.hopeless()):
		return d.lose(d.attempt.node, "stopped answering")
	case d.attempt != nil:
		d.attempt.cursor.beat()
	case d.nonce == "":
		d.moveOn()
	case bound != "" && d.vigil.dead():
		return d.lose(bound, "does not answer")
	case d.vigil.hopeless():
		return fmt.Errorf("no node that offers %s has answered for %s: `orkas node list` shows how they stand", d.place.Name, d.vigil.waited())
	default:
		if d.waiting++; d.waiting == noticeBeats {
			d.notify("%s is waiting for a node with a free slot", d.place.Name)
		}
		_ = conn.Publish(subject(d.place.Name, roll), nil) // there is one at each beat
	}
	return nil
}

// lose ends the present attempt, and has the task go elsewhere unless it has had side effects.
func (d *dispatch) lose(node, how string) error {
	d.fence()
	d.catchUp()
	reason := fmt.Sprintf("the node %s %s", node, how)
	if d.losses++; len(d.effects.had()) > 0 {
		return errors.New(reason)
	} else if d.losses == maxLosses {
		return fmt.Errorf("%d attempts were lost, the last because %s", maxLosses, reason)
	}
	d.notify("%s; the task has changed nothing, and goes to the next free node", reason)
	d.moveOn()
	return nil
}

// moveOn seeks another node, once a request for approval that named the last one has been withdrawn.
func (d *dispatch) moveOn() {
	if call := d.effects.held(); call != nil {
		result := events.FailedResult(*call, "not run: its machine was lost while it waited for approval. You are on another now, so call it again")
		d.propose(events.Tools, events.Event{ID: fmt.Sprint("node-withdrawn.", d.place.Task, ".", call.ID), Kind: events.ToolResult, Data: result})
	} else {
		d.seek()
	}
}

// notify tells the user something, if the floor has a place for it just now.
func (d *dispatch) notify(format string, args ...any) {
	d.propose(d.place.Name, events.Event{ID: events.NewID(), Kind: events.Notice, Data: events.Data{Text: fmt.Sprintf(format, args...)}})
}

// propose sends drafts once: their author sends them again until it sees the events.
func (d *dispatch) propose(from string, drafts ...events.Event) {
	for i := range drafts {
		drafts[i].Turn, drafts[i].Task = d.place.Turn, d.place.Task
	}
	_ = d.Chat.Conn.Publish(events.SaySubject(d.Chat.Conversation, from), line(events.Proposal{Drafts: drafts}))
}
