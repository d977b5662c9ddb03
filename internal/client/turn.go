package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goccy/go-json"

	"orkas/events"
	"orkas/internal/control"
)

// MaxMessageBytes is the most that the user can send in one message.
const MaxMessageBytes = 8 << 20

// receiptTimeout is when a proposal is sent again, in case its floor had just left.
const receiptTimeout = time.Second

var errTurnOver = errors.New("the turn is over")

// Turn is a turn that this client has asked for or joined.
type Turn struct {
	Conversation string
	Number       int
	// Warnings are about settings that the host passed over.
	Warnings []string

	client   *Client
	terminal control.Terminal
	// from is the first event to show.
	from uint64
}

// Outcome is how a turn ended: Done with an answer, or Failed, Stopped or Parked for a reason.
type Outcome struct {
	Status         events.Status
	Answer, Reason string
}

// Send journals the user's message, once however often the host is lost. It
// starts a turn or joins the one under way. An empty conversation is a new one.
func (c *Client) Send(ctx context.Context, conversation, text string, terminal control.Terminal) (*Turn, error) {
	if len(text) > MaxMessageBytes {
		return nil, fmt.Errorf("the message is larger than %d MiB: put the text in a file in the workspace, and name that", MaxMessageBytes>>20)
	}
	t := &Turn{Conversation: cmp.Or(conversation, events.NewID()), client: c, terminal: terminal}
	receipt, err := t.propose(ctx, events.Event{Kind: events.Message, Data: events.Data{Text: text}}, &terminal)
	t.Number, t.from = receipt.Turn, receipt.Seq
	return t, err
}

// Latest returns a conversation's latest turn, whatever its state.
func (c *Client) Latest(listing control.Listing, terminal control.Terminal) *Turn {
	return &Turn{Conversation: listing.ID, Number: listing.Turn, client: c, terminal: terminal, from: listing.TurnSeq}
}

// Resume sets the turn running again if it is interrupted, even if it is parked.
func (t *Turn) Resume(ctx context.Context) error { return t.resume(ctx, false) }

// resume carries the turn on in its own workspace, with this terminal's keys.
func (t *Turn) resume(ctx context.Context, automatic bool) error {
	listing, err := t.client.Find(ctx, control.Query{ID: t.Conversation})
	if err != nil || listing.State != control.Interrupted || listing.Turn != t.Number {
		return err
	}
	terminal := t.terminal
	terminal.Workspace, terminal.Model = listing.Workspace, listing.Model
	if !automatic {
		terminal.Model = cmp.Or(t.terminal.Model, listing.Model)
	}
	_, err = t.propose(ctx, events.Event{Kind: events.TurnResumed, Turn: t.Number, Data: events.Data{Automatic: automatic}}, &terminal)
	return err
}

// Stop ends the turn and every actor in it. It reports false if the turn had ended already.
func (t *Turn) Stop(ctx context.Context) (stopped bool, err error) {
	receipt, err := t.propose(ctx, events.Event{Kind: events.Stop, Turn: t.Number}, nil)
	return receipt.Seq != 0, err
}

// Wait shows the turn's events to watcher until it ends, and carries it on if the host is lost.
func (t *Turn) Wait(ctx context.Context, watcher Watcher) (Outcome, error) {
	var outcome Outcome
	var answer *events.Event
	err := t.client.Follow(ctx, t.Conversation, func(string) uint64 { return t.from - 1 }, Watcher{
		Event: func(e *events.Event, raw []byte) error {
			if err := watcher.Event(e, raw); err != nil {
				return err
			}
			switch e.Kind {
			case events.Message:
				if e.AddressedTo(events.User) {
					answer = e
				}
			case events.TurnEnded:
				outcome = Outcome{Status: e.Data.Status, Reason: e.Data.Text}
				return errTurnOver
			case events.TurnInterrupted, events.TurnResumed:
				outcome = Outcome{Status: e.Data.Status, Reason: e.Data.Text}
			}
			return nil
		},
		Live: func(e *events.Event, raw []byte) error {
			if e.Kind == events.Fault {
				return errors.New(e.Data.Text)
			} else if watcher.Live == nil {
				return nil
			}
			return watcher.Live(e, raw)
		},
		CaughtUp: func() error {
			if outcome.Status == events.Parked {
				return errTurnOver
			}
			return t.resume(ctx, true)
		},
	})
	if !errors.Is(err, errTurnOver) {
		return outcome, err
	}
	if outcome.Status != events.Done || answer == nil {
		return outcome, nil
	}
	err = answer.Unseal(t.client.Blobs(ctx))
	outcome.Answer = answer.Data.Text
	return outcome, err
}

// propose has the floor rule on one draft from the user.
func (t *Turn) propose(ctx context.Context, draft events.Event, terminal *control.Terminal) (receipt events.Receipt, err error) {
	draft.ID = events.NewID()
	proposal, err := json.MarshalWithOption(events.Proposal{Drafts: []events.Event{draft}}, json.DisableHTMLEscape())
	if err != nil {
		return receipt, err
	}
	err = t.client.persist(ctx, func(l *link) error {
		opened, err := ask(ctx, l, control.Open, control.Opening{
			Conversation: t.Conversation, Ticket: draft.ID, Message: draft.Kind == events.Message, Terminal: terminal,
		})
		if err != nil {
			return err
		}
		if terminal != nil {
			t.Warnings = opened.Warnings
		}
		reply, err := l.request(ctx, events.SaySubject(t.Conversation, events.User), proposal, receiptTimeout)
		if err != nil {
			return err
		}
		receipt = events.Receipt{}
		switch err := json.Unmarshal(reply.Data, &receipt); {
		case receipt.Retry:
			return errRetry
		case receipt.Refusal != "":
			return errors.New(receipt.Refusal)
		default:
			return err
		}
	})
	return receipt, err
}
