package floor

import (
	"errors"
	"fmt"
	"strings"

	"orkas/events"
)

// maxCrashes is how often a turn may lose its host before it is parked.
const maxCrashes = 3

func (c *Chair) fromUser(draft events.Event) error {
	e := events.Event{ID: draft.ID, Kind: draft.Kind, From: events.User, To: []string{events.Commander}}
	floor := &c.State.Floor
	switch {
	case draft.Kind == events.Message:
		e.Data.Text = draft.Data.Text
		return c.hear(e)
	case draft.Kind != events.Stop && draft.Kind != events.TurnResumed:
		return fmt.Errorf("the user cannot propose %q", draft.Kind)
	case !floor.Unfinished || draft.Turn != floor.Turn:
		return nil
	case draft.Kind == events.Stop:
		c.commit(e)
		c.endTurn(events.Stopped, "the user stopped it")
		return nil
	}
	e.Data = events.Data{Model: c.Model, Automatic: draft.Data.Automatic}
	return c.resume(e)
}

// hear gives the user's message to whoever holds the floor, in the turn under way or a new one.
func (c *Chair) hear(message events.Event) error {
	if strings.TrimSpace(message.Data.Text) == "" {
		return errors.New("the message is empty")
	}
	if !c.Running() {
		if message.ID != c.Ticket {
			return errRetry
		}
		if c.State.Floor.Unfinished {
			c.endTurn(events.Stopped, "it was interrupted, and the user sent a new message")
		}
		c.announce(events.TurnStarted, 0, events.Data{Workspace: c.Workspace, Model: c.Model}, events.User, events.Commander)
	}
	message.To = []string{c.State.Floor.Holder}
	c.commit(message)
	return nil
}

func (c *Chair) resume(e events.Event) error {
	floor := &c.State.Floor
	switch {
	case c.Running(), floor.Parked && e.Data.Automatic: // nothing to do
	case e.ID != c.Ticket:
		return errRetry
	case floor.Interruption == "" && floor.Crashes+1 >= maxCrashes:
		// It keeps the draft's id, and so is the answer to that draft and its retries.
		e.Kind, e.Data = events.TurnInterrupted, events.Data{Status: events.Parked, Text: fmt.Sprintf(
			"Orkas crashed %d times in this turn, so it is parked: see host.log in Orkas's home, then `orkas resume` tries again", maxCrashes)}
		e.From, e.To = events.Floor, []string{events.User, events.Commander}
		c.commit(e)
	default:
		c.commit(e)
	}
	return nil
}

// endTurn gives every unfinished task an end and every open call a result, so
// that the next turn starts from a history that any model accepts.
func (c *Chair) endTurn(status events.Status, reason string) {
	cause := "the turn ended because " + reason
	ledger := &c.State.Ledger
	for len(ledger.Running) > 0 {
		c.abandonTask(ledger.Running[0], events.Failed, cause)
	}
	for len(ledger.Queued) > 0 {
		c.abandonTask(ledger.Queued[0], events.Skipped, cause)
	}
	c.abandonCalls(0, cause)
	c.announce(events.TurnEnded, 0, events.Data{Status: status, Text: reason}, events.User, events.Commander)
}
