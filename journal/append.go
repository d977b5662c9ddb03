package journal

import (
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"orkas/events"
)

// Append stores one conversation's next events, their blobs and, unless it is
// nil, its card: all or none, and synced before it returns. Appends to
// different conversations at the same time share a sync.
func (j *Journal) Append(sealed []events.Sealed, card *Card) error {
	return j.write(sealed, card, false)
}

// Replace is Append to a conversation whose events and blobs are dropped in the same write.
func (j *Journal) Replace(sealed []events.Sealed, card *Card) error {
	return j.write(sealed, card, true)
}

func (j *Journal) write(sealed []events.Sealed, card *Card, afresh bool) error {
	if err := j.Writable(); err != nil {
		return err
	}
	first := sealed[0].Event
	if err := j.checkSequence(sealed, afresh); err != nil {
		return err
	}
	j.writing.RLock()
	defer j.writing.RUnlock()
	if card != nil {
		j.cards.RLock()
		defer j.cards.RUnlock()
	}
	err := j.commit(pebble.Sync, func(batch *pebble.Batch) (err error) {
		if afresh {
			err = dropContent(batch, first.Conversation)
		}
		for _, s := range sealed {
			if s.Blob != nil {
				err = errors.Join(err, batch.Set(blobKey(first.Conversation, s.Event.Blob), s.Blob, nil))
			}
			err = errors.Join(err, batch.Set(eventKey(first.Conversation, s.Event.Seq), s.JSON, nil))
		}
		if j.tracking.Load() {
			err = errors.Join(err, batch.Set(noteKey(Touched+first.Conversation), nil, nil))
		}
		if card != nil {
			err = errors.Join(err, j.putCard(batch, card))
		}
		if err == nil {
			j.unsynced.Store(first.Conversation, first.Seq)
		}
		return err
	})
	if err == nil {
		j.unsynced.Delete(first.Conversation)
	}
	return err
}

// commit writes the batch that fill makes. If the write fails, so does the journal.
func (j *Journal) commit(options *pebble.WriteOptions, fill func(*pebble.Batch) error) error {
	if err := j.Writable(); err != nil {
		return err
	}
	batch := j.db.NewBatch()
	if err := fill(batch); err != nil {
		return errors.Join(err, batch.Close())
	} else if err := guard(func() error { return batch.Commit(options) }); err != nil {
		j.fail(j.explain("write", err))
		return j.Writable()
	}
	return batch.Close()
}

// checkSequence keeps the log gapless and append-only, whatever a writer believes.
func (j *Journal) checkSequence(sealed []events.Sealed, afresh bool) error {
	conversation := sealed[0].Event.Conversation
	head, err := j.Head(conversation)
	if err != nil {
		return err
	} else if afresh {
		head = 0
	}
	for _, s := range sealed {
		head++
		if e := s.Event; e.Seq != head || e.Conversation != conversation || !e.Kind.Durable() {
			return fmt.Errorf("%s event %d of %s cannot be event %d of %s", e.Kind, e.Seq, e.Conversation, head, conversation)
		}
	}
	return nil
}
