package replica

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"

	"orkas/journal"
)

// life is how a conversation stands on this device. One that outlives a deletion, by new work or by an import, begins its next.
type life struct {
	Number int  `json:"number,omitempty"`
	Dead   bool `json:"dead,omitempty"`
	// Reach is all that its deletions have been of.
	Reach reach `json:"reach,omitempty"`
}

// reach is a set of events, as the sorted starts of their hashes. An event's device, number
// and time would not do, since a copy of a home writes under the same name as the original.
type reach []uint64

func reachOf(event []byte) reach {
	sum := sha256.Sum256(event)
	return reach{binary.BigEndian.Uint64(sum[:])}
}

func (r reach) covers(other reach) bool {
	return !slices.ContainsFunc(other, func(event uint64) bool { _, found := slices.BinarySearch(r, event); return !found })
}

func (r reach) with(other reach) reach {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(r, other))))
}

// buries reports whether an event of that life is among those that were deleted.
func (l life) buries(number int, event reach) bool {
	return l.Dead && number <= l.Number && l.Reach.covers(event)
}

// lifeOf and setLife need Still held.
func (r *Replica) lifeOf(id string) (l life, err error) {
	if err := r.stored(lifeNotes+id, &l); err != nil || !l.Dead {
		return l, err
	} else if head, err := r.Journal.Head(id); err != nil || head == 0 {
		return l, err
	}
	l.Number, l.Dead = l.Number+1, false
	return l, r.setLife(id, l)
}

func (r *Replica) setLife(id string, l life) error {
	return r.Journal.SetNotes(map[string][]byte{lifeNotes + id: encode(l), journal.Touched + id: nil})
}

// Bury notes, for the other devices, a conversation that the user is about to delete. The caller holds Still.
func (r *Replica) Bury(id string) error {
	if !r.Paired() {
		return nil
	}
	l, err := r.lifeOf(id)
	if err != nil {
		return err
	}
	var all reach
	err = r.Journal.Scan(id, 0, func(raw []byte) error {
		l.Dead, all = true, append(all, reachOf(raw)...)
		return nil
	})
	if err != nil {
		return err
	}
	l.Reach = l.Reach.with(all)
	return r.setLife(id, l)
}

// takeGrave deletes a conversation, unless it has work that the deleting device had not seen.
func (r *Replica) takeGrave(it item, l life) error {
	id := it.Conversation
	if it.Life < l.Number {
		return nil
	}
	head, err := r.Journal.Head(id)
	last, lastErr := r.event(id, head)
	l = life{Number: it.Life, Dead: true, Reach: l.Reach.with(it.Grave)}
	switch err := errors.Join(err, lastErr); {
	case err != nil:
		return err
	case r.Busy(id):
		return errBusy
	case head > 0 && !l.Reach.covers(reachOf(last)):
		r.notify("Conversation %s was deleted on another device, and is kept because it had gone on since.", id)
		l.Number, l.Dead = l.Number+1, false
	case head > 0 || exists(r.Home.Attachments(id)):
		if err := r.Delete(id); err != nil {
			return err
		}
		r.outcome.Received.Deletions++
	}
	return r.setLife(id, l)
}
