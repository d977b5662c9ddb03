package host

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"orkas/actors/floor"
	"orkas/events"
	"orkas/internal/control"
	"orkas/journal"
)

// open makes sure that a conversation has a floor. One that has none gets a
// room with the settings of this request.
func (h *Host) open(request control.Opening) (opened control.Opened, err error) {
	if !events.ValidID(request.Conversation) {
		return opened, fmt.Errorf("%q is not the id of a conversation", request.Conversation)
	}
	if err := h.journal.Writable(); err != nil {
		if h.journal.Failure() == nil && h.journal.HasRoom() {
			h.leave() // space has been freed, so the next host can write
			return opened, errNotNow
		}
		return opened, err
	}
	if s := h.rooms.get(request.Conversation); s != nil {
		if request.Message && request.Terminal != nil && s.terms.Ticket != request.Ticket {
			opened.Warnings, err = s.admit(request.Terminal)
		}
		return opened, err
	}
	card, err := h.card(request.Conversation)
	if err != nil {
		return opened, err
	}
	s, err := h.prepare(request, card)
	if err != nil {
		return opened, err
	}
	h.removing.RLock()
	defer h.removing.RUnlock()
	if now, _ := h.card(request.Conversation); now.Mirror && !reflect.DeepEqual(now, card) { // events came by sync meanwhile
		s.leave()
		return opened, errNotNow
	}
	h.system.Root.Send(h.root, s)
	select {
	case err := <-s.opened:
		return control.Opened{Warnings: s.warnings}, err
	case <-h.leaving.Done():
		return opened, errNotNow
	}
}

// card is empty for a conversation that has not begun.
func (h *Host) card(id string) (journal.Card, error) {
	cards, err := h.journal.Matching(id, 1)
	return append(cards, journal.Card{})[0], err
}

func (h *Host) prepare(request control.Opening, card journal.Card) (*sitting, error) {
	if request.Message && card.Unfinished && !card.Asking && !card.Foreign && time.Since(h.info.Started) < h.Reunion {
		return nil, errNotNow
	}
	s := &sitting{
		terms: floor.Terms{Conversation: request.Conversation, Device: h.journal.Device(), Ticket: request.Ticket},
		home:  h.Home, opened: make(chan error, 1),
	}
	s.terms.Consent = func() (events.Status, string) { return s.consent(h.bus.Attended) }
	if request.Terminal == nil {
		s.terms.Attachments, s.terms.Foreign = card.Attachments, card.Foreign
		return s, nil
	}
	terminal := *request.Terminal
	// A turn that is carried on keeps what it was given, unless it came from elsewhere.
	if s.terms.Foreign = card.Foreign; card.Unfinished && (!request.Message || card.Asking) {
		terminal.Budget = terminal.Budget.Or(card.Budget)
		if !card.Foreign {
			terminal.Workspace, terminal.Model = card.Workspace, cmp.Or(terminal.Model, card.Model)
			terminal.Attachments = slices.Compact(slices.Sorted(slices.Values(slices.Concat(card.Attachments, terminal.Attachments))))
		}
	}
	if err := s.furnish(h.leaving, h.features, &terminal); err != nil {
		s.leave()
		return nil, err
	}
	return s, nil
}
