package replica

import (
	"errors"
	"io/fs"
	"path/filepath"

	"orkas/events"
	"orkas/internal/home"
)

// eachDropped passes visit the files that were dropped into a conversation with these events, and that this home has.
func (r *Replica) eachDropped(id string, some []events.Sealed, visit func(name string, content, event []byte) error) error {
	for _, sealed := range some {
		if !mentions(sealed.JSON, "attachments") {
			continue
		}
		e, err := events.Decode(sealed.JSON)
		if err != nil {
			return err
		}
		for _, path := range e.Data.Attachments {
			name, dropped := home.Dropped(path)
			if !dropped {
				continue
			}
			content, _, err := readFile(r.Home.Attachments(id), name)
			if err == nil {
				if err := visit(name, content, sealed.JSON); err != nil {
					return err
				}
			} else if !errors.Is(err, fs.ErrNotExist) {
				r.notify("The attachment %s of conversation %s stays on this device: %v.", name, id, err)
			}
		}
	}
	return nil
}

func (r *Replica) offerDropped(out *outbox, of item) error {
	return r.eachDropped(of.Conversation, of.sealed(), func(name string, content, event []byte) error {
		return out.put(item{Conversation: of.Conversation, Life: of.Life, Dropped: name, Of: reachOf(event), body: content})
	})
}

func (r *Replica) takeDropped(it item, l life) error {
	folder := r.Home.Attachments(it.Conversation)
	if !fs.ValidPath(it.Dropped) {
		return errUnfit
	} else if l.buries(it.Life, it.Of) || exists(filepath.Join(folder, it.Dropped)) {
		return nil
	}
	err := writeFile(folder, it.Dropped, it.body, false)
	if err == nil {
		it.tally(&r.outcome.Received)
	}
	return err
}

func (r *Replica) copyDropped(from, to string, history []events.Sealed) error {
	return r.eachDropped(from, history, func(name string, content, _ []byte) error {
		return writeFile(r.Home.Attachments(to), name, content, false)
	})
}

// releaseDropped removes the files that only events which have moved to a fork name.
func (r *Replica) releaseDropped(id string, moved, history []events.Sealed) error {
	named := map[string]bool{}
	for _, sealed := range history {
		for _, path := range sealed.Event.Data.Attachments {
			name, _ := home.Dropped(path)
			named[name] = true
		}
	}
	return r.eachDropped(id, moved, func(name string, _, _ []byte) error {
		if named[name] {
			return nil
		}
		return removeFile(r.Home.Attachments(id), name)
	})
}
