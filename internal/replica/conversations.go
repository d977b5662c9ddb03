package replica

import (
	"errors"

	"orkas/events"
	"orkas/internal/archive"
)

var errEnough = errors.New("enough has been read")

// mark is how far the log has a conversation. Digest is the hash of event Head.
type mark struct {
	Life   int    `json:"life,omitempty"`
	Head   uint64 `json:"head,omitempty"`
	Digest string `json:"digest,omitempty"`
	Dead   bool   `json:"dead,omitempty"`
}

// markConversation lets events count only if they follow those that the log has. So where two histories part, the first to reach the log keeps the id.
func (r *Replica) markConversation(it item) (counts bool, err error) {
	if !events.ValidID(it.Conversation) {
		return false, errMalformed
	}
	m, err := note[mark](r, conversationMarks+it.Conversation)
	if it.Life > m.Life {
		m = mark{Life: it.Life}
	}
	switch {
	case err != nil || it.Life < m.Life:
		return false, err
	case it.Dropped != "":
		return !m.Dead, nil
	case it.Grave != nil:
		m = mark{Life: it.Life, Dead: true}
	case m.Dead || it.After != m.Head || it.Base != m.Digest:
		return false, nil
	default:
		var last []byte
		if err := eachPair(it.body, func(raw, _ []byte) error { m.Head, last = m.Head+1, raw; return nil }); err != nil || last == nil {
			return false, errMalformed
		}
		m.Digest = digest(last)
	}
	r.unsaved[conversationMarks+it.Conversation] = encode(m)
	return true, nil
}

// offerConversation sends a conversation's new events, with the files dropped into them, or else its deletion.
func (r *Replica) offerConversation(out *outbox, id string) error {
	for {
		it, err := r.unsent(id)
		if err != nil || it.Count == 0 && it.Grave == nil {
			return err
		} else if err := r.offerDropped(out, it); err != nil {
			return err
		} else if err := out.put(it); err != nil || len(it.body) < batchBytes {
			return err
		}
	}
}

// unsent returns about a batch of what the log lacks of a conversation.
func (r *Replica) unsent(id string) (item, error) {
	r.Still.Lock()
	defer r.Still.Unlock()
	life, err := r.lifeOf(id)
	m, markErr := note[mark](r, conversationMarks+id)
	it := item{Conversation: id, Life: life.Number}
	switch err := errors.Join(err, markErr); {
	case err != nil || r.waits(it) || m.Life > life.Number || m.Life == life.Number && m.Dead:
		return it, err
	case life.Dead:
		it.Grave = life.Reach
		return it, nil
	case m.Life == life.Number:
		it.After, it.Base = m.Head, m.Digest
	}
	if base, err := r.event(id, it.After); err != nil || it.After > 0 && digest(base) != it.Base {
		return it, err
	}
	err = r.Journal.Scan(id, it.After, func(raw []byte) (err error) {
		var sealed events.Sealed
		if mentions(raw, "blob") {
			sealed, err = archive.Load(raw, r.Journal.Blob)
		}
		if it.Count, it.body = it.Count+1, appendFrame(appendFrame(it.body, raw), sealed.Blob); err == nil && len(it.body) >= batchBytes {
			return errEnough
		}
		return err
	})
	return it, unlessEnough(err)
}

// settle stops looking at a conversation that the log has as it is here.
func (r *Replica) settle(id string) error {
	r.Still.Lock()
	defer r.Still.Unlock()
	life, err := r.lifeOf(id)
	m, markErr := note[mark](r, conversationMarks+id)
	if err := errors.Join(err, markErr); err != nil || m.Life != life.Number || m.Dead != life.Dead {
		return err
	}
	return r.Journal.Settle(id, m.Head)
}

// event returns the JSON of one of a conversation's events, or nil if there is no such one.
func (r *Replica) event(id string, seq uint64) (found []byte, err error) {
	if seq == 0 {
		return nil, nil
	}
	err = r.Journal.Scan(id, seq-1, func(raw []byte) error {
		found = append(found, raw...)
		return errEnough
	})
	return found, unlessEnough(err)
}

func unlessEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
