package journal

import (
	"errors"
	"fmt"
	"math"

	"github.com/cockroachdb/pebble/v2"

	"orkas/events"
)

// Scan calls visit with the JSON of each event past after, in order, and stops
// at its first error. The bytes are only valid during the call.
func (j *Journal) Scan(conversation string, after uint64, visit func(raw []byte) error) error {
	iter, end, err := j.synced(conversation)
	if err != nil {
		return err
	}
	for ok := iter.SeekGE(eventKey(conversation, after+1)); ok && seqOf(iter.Key()) < end; ok = iter.Next() {
		raw, err := iter.ValueAndErr()
		if err == nil {
			err = visit(raw)
		}
		if err != nil {
			return errors.Join(err, iter.Close())
		}
	}
	return iter.Close()
}

// Replay calls apply with each event of a conversation, in order and still sealed.
func (j *Journal) Replay(conversation string, apply func(*events.Event)) error {
	return j.Scan(conversation, 0, func(raw []byte) error {
		e, err := events.Decode(raw)
		if err == nil {
			apply(e)
		}
		return err
	})
}

// Head is the sequence number of a conversation's last event, or 0 if it has none.
func (j *Journal) Head(conversation string) (uint64, error) {
	iter, end, err := j.synced(conversation)
	if err != nil {
		return 0, err
	}
	var head uint64
	if iter.SeekLT(eventKey(conversation, end)) {
		head = seqOf(iter.Key())
	}
	return head, iter.Close()
}

// Blob returns the content that one of a conversation's events names.
func (j *Journal) Blob(conversation, hash string) ([]byte, error) {
	blob, err := j.get(blobKey(conversation, hash))
	if err != nil {
		return nil, fmt.Errorf("blob %s of conversation %s: %w", hash, conversation, err)
	}
	return blob, nil
}

// synced returns an iterator over a conversation, whose events are synced
// below end. The iterator is made first: a batch that it can see and that is
// no longer listed as unsynced afterwards has been synced.
func (j *Journal) synced(conversation string) (iter *pebble.Iterator, end uint64, err error) {
	iter, err = j.db.NewIter(under(eventsOf(conversation)))
	if first, ok := j.unsynced.Load(conversation); ok {
		return iter, first.(uint64), err
	}
	return iter, math.MaxUint64, err
}
