// Package floor chairs a conversation: it is the only writer of its journal,
// and decides what becomes an event.
package floor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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
	Attachments []string
	// Foreign is set if the unfinished turn came by a fork or an import.
	Foreign bool
	// Budget is nil to leave the turn's own as it is.
	Budget      *events.Budget
	MaxParallel int
	// Team has each agent's name, and whether it is interactive.
	Team map[string]bool
	// Consent says how a request for approval is answered if no person is to be asked, and is empty if one is.
	Consent func() (answer events.Status, why string)
	// Permissions is nil in a sitting that only stops a turn.
	Permissions Permissions
	// Redactor is passed over every event, whoever wrote it.
	Redactor secrets.Redactor
}

// Permissions are what the user always allows.
type Permissions interface {
	Has(pattern string) bool
	Add(concerns ...events.Concern) error
}

var errRetry = errors.New("open the conversation again")

// Chair makes the floor's decisions. It does no I/O and has no clock.
type Chair struct {
	Terms
	State projections.State

	receipts map[string]events.Receipt
	// occasion is the event that set the turn running, until the draft that caused it has its receipt.
	occasion uint64
	// cause is the turn's last proposed event from which others may follow.
	cause *events.Event
	// batch is what has been decided and is not yet durable.
	batch []events.Sealed
	now   time.Time
	// asking is whether anything waited for the user before the batch.
	asking bool
	// ending is set while the turn is being wound up, when nobody is to be woken.
	ending bool
}

// NewChair returns a chair that has seen no event. Apply gives it the past.
func NewChair(terms Terms) *Chair {
	return &Chair{Terms: terms, receipts: map[string]events.Receipt{}}
}

// Apply folds in the next event.
func (c *Chair) Apply(e *events.Event) {
	c.State.Apply(e)
	if e.Kind == events.TurnStarted || e.Kind == events.TurnResumed {
		c.occasion = e.Seq
	}
	if e.Kind == events.TurnStarted {
		c.cause = nil
	}
	if e.ID == "" {
		return
	}
	if e.Kind != events.Renamed && e.Kind != events.TurnResumed && e.Kind != events.TurnInterrupted {
		c.cause = e
	}
	receipt := events.Receipt{Seq: e.Seq, Turn: e.Turn, TurnSeq: c.State.Floor.TurnSeq}
	if c.occasion != 0 {
		receipt.Seq, c.occasion = c.occasion, 0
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
	if c.now = now; len(c.batch) == 0 {
		c.asking = len(c.State.Asks.Open) > 0
	}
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
	for moved := true; moved; {
		moved = c.Running() && c.State.Floor.Closing == nil && c.advance()
	}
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
	asking := len(c.State.Asks.Open) > 0
	if asking != c.asking || slices.ContainsFunc(batch, func(s events.Sealed) bool {
		return s.Event.Kind == events.Renamed || strings.HasPrefix(string(s.Event.Kind), "turn_")
	}) {
		card = Card(c.Conversation, &c.State)
		card.Attachments = c.Attachments
		card.Foreign = c.Foreign && c.State.Floor.RunSeq <= c.Opened
	}
	c.asking = asking
	return batch, card
}

// Card describes a conversation in the state that its events have led to.
func Card(conversation string, state *projections.State) *journal.Card {
	floor := &state.Floor
	return &journal.Card{
		ID: conversation, Title: state.Title, Workspace: floor.Workspace, Model: floor.Model, Updated: state.Updated,
		Turn: floor.Turn, TurnSeq: floor.TurnSeq, Unfinished: floor.Unfinished, Interrupted: floor.Interruption != "",
		Asking: len(state.Asks.Open) > 0, Waiting: floor.Waiting, Scheduled: floor.Scheduled, Budget: floor.Budget,
	}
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
