// Package floor chairs a conversation: it is the only writer of its journal,
// and decides what becomes an event.
package floor

import (
	"errors"
	"fmt"
	"time"

	"orkas/events"
	"orkas/internal/secrets"
	"orkas/journal"
	"orkas/projections"
)

// Terms are what one sitting of the floor goes by. A sitting sees one turn
// through, for the terminal that opened it.
type Terms struct {
	Conversation string
	Device       string
	// Opened is the journal's head when the sitting began. A turn that was last
	// set running before then has been interrupted.
	Opened uint64
	// Ticket is the id of the one draft that may start or resume a turn, so that
	// a turn never runs with another terminal's workspace or keys.
	Ticket      string
	Workspace   string
	Model       string
	MaxParallel int
	// Redactor is passed over every event, whoever wrote it.
	Redactor secrets.Redactor
}

var errRetry = errors.New("open the conversation again")

// Chair makes the floor's decisions. It does no I/O and has no clock.
type Chair struct {
	Terms
	State projections.State

	receipts map[string]events.Receipt
	// batch is what has been decided and is not yet durable.
	batch []events.Sealed
	now   time.Time
}

// NewChair returns a chair that has seen no event. Apply gives it the past.
func NewChair(terms Terms) *Chair {
	return &Chair{Terms: terms, receipts: map[string]events.Receipt{}}
}

// Apply folds in the next event.
func (c *Chair) Apply(e *events.Event) {
	c.State.Apply(e)
	if e.ID == "" {
		return
	}
	receipt := events.Receipt{Seq: e.Seq, Turn: e.Turn}
	if e.From == events.User && e.Seq == c.State.Floor.TurnSeq+1 {
		receipt.Seq = c.State.Floor.TurnSeq
	}
	if e.Data.Status == events.Parked {
		receipt.Refusal = e.Data.Text
	}
	c.receipts[e.ID] = receipt
}

// Running reports whether this sitting has a turn under way.
func (c *Chair) Running() bool { return c.State.Floor.RunningSince(c.Opened) }

// Decide rules on a proposal. Neither the receipt nor the events may be shown
// to anyone until what Take returns is durable.
func (c *Chair) Decide(from string, proposal events.Proposal, now time.Time) events.Receipt {
	c.now = now
	receipt := events.Receipt{Refusal: "the proposal is empty"}
	for i, draft := range proposal.Drafts {
		draft.From = from
		ruling, accepted := c.rule(draft)
		if i == 0 {
			receipt = ruling
		}
		if !accepted {
			break
		}
	}
	c.releaseTasks()
	return receipt
}

func (c *Chair) rule(draft events.Event) (receipt events.Receipt, accepted bool) {
	if receipt, known := c.receipts[draft.ID]; known {
		return receipt, false
	}
	var err error
	switch {
	case draft.ID == "":
		err = errors.New("a draft needs an id")
	case draft.From == events.User:
		err = c.fromUser(draft)
	default:
		err = c.fromTeam(draft)
	}
	if errors.Is(err, errRetry) {
		return events.Receipt{Retry: true}, false
	} else if err != nil {
		return events.Receipt{Refusal: err.Error()}, false
	}
	return c.receipts[draft.ID], true
}

// Take returns the events decided since the last call, with the conversation's
// card if they change it.
func (c *Chair) Take() (batch []events.Sealed, card *journal.Card) {
	batch, c.batch = c.batch, nil
	for _, sealed := range batch {
		switch sealed.Event.Kind {
		case events.TurnStarted, events.TurnResumed, events.TurnInterrupted, events.TurnEnded:
			floor := &c.State.Floor
			card = &journal.Card{
				ID: c.Conversation, Title: c.State.Title, Workspace: floor.Workspace, Model: floor.Model,
				Updated: c.State.Updated, Turn: floor.Turn, TurnSeq: floor.TurnSeq,
				Unfinished: floor.Unfinished, Interrupted: floor.Interruption != "",
			}
		}
	}
	return batch, card
}

// commit numbers an event and makes it part of the state.
func (c *Chair) commit(e events.Event) {
	e.Version, e.Conversation, e.Seq, e.Time = events.Version, c.Conversation, c.State.Head+1, c.now
	e.Device, e.Epoch, e.Blob = c.Device, max(c.State.Epoch, 1), ""
	if e.Turn = c.State.Floor.Turn; e.Kind == events.TurnStarted {
		e.Turn++
	}
	e.Data = c.Redactor.Data(e.Data)
	if e.To == nil {
		e.To = []string{}
	}
	sealed, err := events.Seal(e)
	if err != nil {
		panic(fmt.Errorf("encode a %s event: %w", e.Kind, err))
	}
	c.batch = append(c.batch, sealed)
	c.Apply(sealed.Event)
}

// announce commits an event of the floor's own.
func (c *Chair) announce(kind events.Kind, task int, data events.Data, to ...string) {
	c.commit(events.Event{Kind: kind, From: events.Floor, To: to, Task: task, Data: data})
}
