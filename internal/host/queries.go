package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/control"
	"orkas/journal"
	"orkas/projections"
)

var errPageFull = errors.New("the page is full")

func (h *Host) list(query control.Query) ([]control.Listing, error) {
	// A turn may start or end while the cards are read, so a room at either moment counts.
	hadRoom := h.rooms.ids()
	var cards []journal.Card
	var err error
	switch {
	case query.ID != "":
		cards, err = h.journal.Matching(strings.ToLower(query.ID), query.Limit)
	case query.Own:
		cards, err = h.journal.RecentOwn(query.Workspace, query.Limit)
	default:
		cards, err = h.journal.Recent(query.Workspace, query.Limit)
	}
	listings := make([]control.Listing, len(cards))
	for i, card := range cards {
		state, live := control.Idle, !card.Interrupted && (card.Waiting || h.rooms.get(card.ID) != nil || slices.Contains(hadRoom, card.ID))
		switch {
		case !card.Unfinished:
		case card.Asking:
			state = control.Waiting
		case live:
			state = control.Running
		default:
			state = control.Interrupted
		}
		listings[i] = control.Listing{
			ID: card.ID, State: state, Title: card.Title, Workspace: card.Workspace, Model: card.Model,
			Updated: card.Updated, Turn: card.Turn, TurnSeq: card.TurnSeq, Dormant: card.Unfinished && !live, Mirror: card.Mirror,
		}
	}
	return listings, err
}

func (h *Host) find(query control.Query) (control.Listing, error) {
	query.Limit = 2
	found, err := h.list(query)
	switch {
	case err != nil:
		return control.Listing{}, err
	case len(found) == 0 && query.ID == "" && query.Own:
		return control.Listing{}, fmt.Errorf("there is no conversation in %s yet that you began: `orkas run PROMPT` starts one, and `orkas list` shows scheduled runs and those of other folders", query.Workspace)
	case len(found) == 0 && query.ID == "":
		return control.Listing{}, fmt.Errorf("there is no conversation in %s yet: `orkas run PROMPT` starts one, and `orkas list` shows those of other folders", query.Workspace)
	case len(found) == 0:
		return control.Listing{}, fmt.Errorf("there is no conversation %q: `orkas list` shows the ids", query.ID)
	case len(found) > 1 && query.ID != "":
		return control.Listing{}, fmt.Errorf("more than one conversation starts with %q: give more of the id", query.ID)
	}
	return found[0], nil
}

func (h *Host) describe(query control.Query) (control.Status, error) {
	listing, err := h.find(query)
	if err != nil {
		return control.Status{}, err
	}
	var state projections.State
	if err := h.journal.Replay(listing.ID, state.Apply); err != nil {
		return control.Status{}, err
	}
	status := control.Status{
		Listing: listing, Head: state.Head, Floor: state.Floor.Holder,
		Tasks: append([]projections.Task{}, state.Ledger.Tasks...), Usage: *cmp.Or(state.Usage, &events.Usage{}),
		Agents: append([]projections.Spender{}, state.Spenders...), Asks: append([]projections.Ask{}, state.Asks.Open...), Budget: state.Floor.Budget,
	}
	if listing.State == control.Interrupted {
		status.Reason = cmp.Or(state.Floor.Interruption, "the host ended while the turn ran")
		if listing.Mirror {
			status.Reason = cmp.Or(state.Floor.Interruption, "the turn is under way on another device, or was cut off there")
		} else if card, _ := h.card(listing.ID); card.Foreign {
			status.Reason = cmp.Or(state.Floor.Interruption, "the turn was under way when it was copied here")
		}
	}
	return status, nil
}

func (h *Host) heads(query control.Query) (map[string]uint64, error) {
	listings, err := h.list(query)
	heads := make(map[string]uint64, len(listings))
	for _, listing := range listings {
		if heads[listing.ID], err = h.journal.Head(listing.ID); err != nil {
			break
		}
	}
	return heads, err
}

func (h *Host) read(want control.Range) (page []byte, err error) {
	err = h.journal.Scan(want.Conversation, want.After, func(raw []byte) error {
		if len(page) > control.PageBytes/16 { // it will probably fill
			page = slices.Grow(page, control.PageBytes*9/8-len(page))
		}
		page = append(append(page, raw...), '\n')
		if want.Count--; want.Count == 0 || len(page) >= control.PageBytes {
			return errPageFull
		}
		return nil
	})
	if errors.Is(err, errPageFull) {
		err = nil
	}
	return page, err
}

func (h *Host) blob(ref control.BlobRef) ([]byte, error) {
	return h.journal.Blob(ref.Conversation, ref.Hash)
}

// atRest refuses a conversation that has a turn under way.
func (h *Host) atRest(id string) error {
	if h.rooms.get(id) == nil {
		return nil
	} else if card, _ := h.card(id); card.ID != "" && (!card.Unfinished || card.Waiting || card.Interrupted) {
		return errNotNow // its room is just closing
	}
	return errors.New("a turn is running in that conversation: wait for it, or end it with `orkas stop`")
}
