package replica

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"orkas/events"
	"orkas/internal/archive"
	"orkas/journal"
	"orkas/projections"
)

// maxFolds conversations keep their state from one batch to the next.
const maxFolds = 16

var errUnfit = errors.New("they are not events that Orkas could have written")

// fold is a conversation's state after the event whose hash is digest.
type fold struct {
	state  projections.State
	digest string
}

// mentions is false only for an event that has no such field, and spares decoding most.
func mentions(raw []byte, field string) bool { return bytes.Contains(raw, []byte(`"`+field+`"`)) }

// sealed returns the item's events, not yet decoded.
func (it item) sealed() (all []events.Sealed) {
	_ = eachPair(it.body, func(raw, blob []byte) error { // its mark has checked the frames
		if len(blob) == 0 {
			blob = nil
		}
		all = append(all, events.Sealed{JSON: raw, Blob: blob})
		return nil
	})
	return all
}

// takeEvents makes the log's history this device's. A history of its own that differs is kept as a fork.
func (r *Replica) takeEvents(it item, l life) error {
	id, incoming := it.Conversation, it.sealed()
	if l.buries(it.Life, reachOf(incoming[len(incoming)-1].JSON)) {
		return nil
	} else if l.Dead || it.Life > l.Number {
		if err := r.setLife(id, life{Number: max(l.Number, it.Life), Reach: l.Reach}); err != nil {
			return err
		}
	}
	if base, err := r.event(id, it.After); err != nil {
		return err
	} else if it.After > 0 && digest(base) != it.Base { // it was deleted here before this work was known
		r.state.Reread = true
		return nil
	}
	common, parted, err := r.compare(id, it.After, incoming)
	if incoming = incoming[common:]; err != nil || len(incoming) == 0 {
		return err
	} else if r.Busy(id) {
		return errBusy
	}
	after, card := it.After+uint64(common), r.cardOf(id)
	if card.Mirror = true; parted {
		err = r.replace(id, after, incoming, card)
	} else {
		err = r.extend(id, after, incoming, card)
	}
	if err == nil {
		r.outcome.Received.Events += len(incoming)
		r.Arrived(incoming, parted)
	}
	return err
}

// compare counts how many of others are the conversation's own events past after, and reports whether its next one differs.
func (r *Replica) compare(id string, after uint64, others []events.Sealed) (common int, parted bool, err error) {
	err = r.Journal.Scan(id, after, func(raw []byte) error {
		if parted = common < len(others) && !bytes.Equal(raw, others[common].JSON); parted || common == len(others) {
			return errEnough
		}
		common++
		return nil
	})
	return common, parted, unlessEnough(err)
}

func (r *Replica) cardOf(id string) journal.Card {
	cards, _ := r.Journal.Matching(id, 1) // without one, the conversation has no workspace here
	return append(cards, journal.Card{})[0]
}

// foreignCard grants nothing, and takes no workspace from the events.
func (r *Replica) foreignCard(id string, state *projections.State, was journal.Card) *journal.Card {
	card := r.Card(id, state)
	card.Foreign, card.Mirror, card.Workspace = true, was.Mirror, was.Workspace
	return card
}

// extend appends events that come after the conversation's last.
func (r *Replica) extend(id string, after uint64, more []events.Sealed, was journal.Card) error {
	f, err := r.foldOf(id, after)
	if err == nil {
		err = admit(id, &f.state, more)
	}
	if err != nil {
		return err
	}
	if err := r.Journal.Append(more, r.foreignCard(id, &f.state, was)); err != nil {
		return err
	}
	if len(r.folds) == maxFolds {
		clear(r.folds)
	}
	f.digest, r.folds[id] = digest(more[len(more)-1].JSON), f
	return nil
}

func (r *Replica) foldOf(id string, head uint64) (*fold, error) {
	f := r.folds[id]
	delete(r.folds, id)
	if last, err := r.event(id, head); f != nil && digest(last) == f.digest {
		return f, err
	}
	f = &fold{}
	return f, r.Journal.Replay(id, f.state.Apply)
}

// admit decodes and checks the events that are to follow state.
func admit(id string, state *projections.State, more []events.Sealed) error {
	for i, sealed := range more {
		e, err := events.Decode(sealed.JSON)
		switch {
		case gjson.GetBytes(sealed.JSON, "v").Int() > events.Version || err == nil && !e.Kind.Durable():
			return errNewer
		case err != nil || e.Conversation != id || e.Seq != state.Head+1 || bytes.IndexByte(sealed.JSON, '\n') >= 0:
			return errUnfit
		case (e.Blob != "" || sealed.Blob != nil) && e.Blob != digest(sealed.Blob):
			return errUnfit
		}
		if err := state.Admit(e); err != nil {
			return fmt.Errorf("%w (event %d: %w)", errUnfit, e.Seq, err)
		}
		more[i].Event = e
	}
	return nil
}

// replace gives a conversation other events past common, once its own are safe in a fork.
func (r *Replica) replace(id string, common uint64, others []events.Sealed, card journal.Card) error {
	var own []events.Sealed
	err := r.Journal.Scan(id, 0, func(raw []byte) error {
		sealed, err := archive.Load(raw, r.Journal.Blob)
		own = append(own, sealed)
		return err
	})
	if err != nil {
		return err
	}
	history, state := slices.Concat(own[:common], others), &projections.State{}
	if err := admit(id, state, history); err != nil {
		return err
	}
	copy(others, history[common:]) // as they were decoded
	fork, err := r.keep(id, own, int(common))
	if err == nil {
		err = r.Forget(id)
	}
	if err == nil {
		err = r.Journal.Replace(history, r.foreignCard(id, state, card))
	}
	if err != nil {
		return err
	}
	r.notify("Conversation %s went on differently on two devices. The history that this one had is now conversation %s.", id, fork)
	// Something may have been worked out from the old events meanwhile.
	return errors.Join(r.Forget(id), r.releaseDropped(id, own[common:], history))
}

// keep stores a history under an id that follows from its first differing event, so that every device which has it makes the same fork.
func (r *Replica) keep(from string, history []events.Sealed, common int) (fork string, err error) {
	for parted := true; parted; {
		fork = shortID(history[common].JSON)[:len(from)]
		for i := range history {
			if err := archive.Rename(&history[i], fork); err != nil {
				return "", err
			}
		}
		if common, parted, err = r.compare(fork, 0, history); err != nil {
			return "", err
		}
	}
	l, err := r.lifeOf(fork)
	switch {
	case err != nil || common == len(history) || l.buries(l.Number, reachOf(history[len(history)-1].JSON)):
		return fork, err
	case r.Busy(fork):
		return "", errBusy
	}
	if err := r.copyDropped(from, fork, history); err != nil {
		return "", err
	}
	if err = r.extend(fork, uint64(common), history[common:], r.cardOf(from)); err == nil {
		r.Arrived(history[common:], false)
	}
	return fork, err
}
