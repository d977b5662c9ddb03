package host

import (
	"errors"
	"fmt"
	"os"

	"orkas/actors/floor"
	"orkas/events"
	"orkas/internal/archive"
	"orkas/internal/control"
	"orkas/projections"
)

// fork copies the start of a conversation, blobs and dropped files too, so that it owes nothing to the original.
func (h *Host) fork(request control.Branching) (control.Listing, error) {
	head, err := h.journal.Head(request.Conversation)
	if err != nil {
		return control.Listing{}, err
	} else if request.At > head {
		return control.Listing{}, fmt.Errorf("%s has only %d events: `orkas replay` shows their numbers", request.Conversation, head)
	} else if request.At != 0 {
		head = request.At
	}
	copied, err := h.stored(request.Conversation, head)
	if err != nil {
		return control.Listing{}, err
	}
	return h.adopt(copied, request.As, true)
}

func (h *Host) stored(conversation string, until uint64) (all []events.Sealed, err error) {
	err = h.journal.Scan(conversation, 0, func(raw []byte) error {
		if uint64(len(all)) == until {
			return errPageFull
		}
		sealed, err := archive.Load(raw, h.journal.Blob)
		all = append(all, sealed)
		return err
	})
	if errors.Is(err, errPageFull) {
		err = nil
	}
	return all, err
}

// importFile keeps a conversation's id, unless another history has that here.
func (h *Host) importFile(request control.Importing) (control.Listing, error) {
	file, err := os.Open(request.Path)
	if err != nil {
		return control.Listing{}, err
	}
	defer file.Close()
	imported, err := archive.Read(file)
	if err != nil {
		return control.Listing{}, err
	}
	id := imported[0].Event.Conversation
	present, err := h.stored(id, uint64(len(imported))+1)
	if err != nil {
		return control.Listing{}, err
	} else if len(present) > 0 && !archive.Same(present, imported) {
		id = request.As
	}
	return h.adopt(imported, id, false)
}

// adopt stores events as a new conversation, unless that exists: the client may have asked twice.
func (h *Host) adopt(sealed []events.Sealed, id string, fresh bool) (control.Listing, error) {
	h.removing.Lock()
	defer h.removing.Unlock()
	if !events.ValidID(id) {
		return control.Listing{}, fmt.Errorf("%q is not the id of a conversation", id)
	} else if listing, err := h.find(control.Query{ID: id}); err == nil {
		return listing, nil
	}
	original, err := h.card(sealed[0].Event.Conversation)
	if err != nil {
		return control.Listing{}, err
	} else if fresh {
		if err := h.carryAttachments(sealed, id); err != nil {
			return control.Listing{}, errors.Join(err, os.RemoveAll(h.Home.Attachments(id)))
		}
	}
	var state projections.State
	for i := range sealed {
		if err := errors.Join(archive.Rename(&sealed[i], id), state.Admit(sealed[i].Event)); err != nil {
			return control.Listing{}, fmt.Errorf("event %d: %w", i+1, err)
		}
	}
	card := floor.Card(id, &state)
	if card.Foreign = true; fresh {
		card.Updated = events.Now()
	}
	if fresh && (original.Mirror || sealed[state.Floor.RunSeq-1].Event.Device != h.journal.Device()) {
		card.Mirror, card.Workspace = original.Mirror, original.Workspace // its events name another device's folder
	}
	if err := h.journal.Append(sealed, card); err != nil {
		return control.Listing{}, err
	}
	return h.find(control.Query{ID: id})
}

// remove deletes a conversation with all that is kept of it.
func (h *Host) remove(id string) (nothing control.Nothing, err error) {
	h.removing.Lock()
	defer h.removing.Unlock()
	if !events.ValidID(id) {
		return nothing, fmt.Errorf("%q is not the id of a conversation", id)
	} else if err := h.atRest(id); err != nil {
		return nothing, err
	}
	return nothing, errors.Join(h.erase(id), h.purge())
}

func (h *Host) erase(id string) error {
	return errors.Join(h.eraseDerived(id), h.shells.Forget(id), os.RemoveAll(h.Home.Attachments(id)), h.journal.Delete(id))
}

// eraseDerived drops what is kept by a conversation's turns and events, outside the journal.
func (h *Host) eraseDerived(id string) error { return errors.Join(h.forget(id), h.undo.Forget(id)) }
