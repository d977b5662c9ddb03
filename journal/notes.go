package journal

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// Notes are sync's bookkeeping. They lie beside the events so that the two reach the disk in order.
const (
	notePrefix = "n/"
	// Touched is the prefix of an empty note for each conversation that has grown since Settle was called for it.
	Touched = "touched/"
)

func noteKey(name string) []byte { return []byte(notePrefix + name) }

// Track says whether appends from now on leave a Touched note.
func (j *Journal) Track(on bool) { j.tracking.Store(on) }

// Settle removes a conversation's Touched note, unless it has grown past head.
func (j *Journal) Settle(conversation string, head uint64) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if now, err := j.Head(conversation); err != nil || now != head {
		return err
	}
	return j.commit(pebble.NoSync, func(batch *pebble.Batch) error { return batch.Delete(noteKey(Touched+conversation), nil) })
}

// Note returns a note, or ErrNotFound.
func (j *Journal) Note(name string) ([]byte, error) { return j.get(noteKey(name)) }

// NoteNames returns, in order, the rest of each note's name that starts with prefix.
func (j *Journal) NoteNames(prefix string) ([]string, error) { return j.names(noteKey(prefix)) }

func (j *Journal) names(start []byte) (names []string, err error) {
	iter, err := j.db.NewIter(under(start))
	if err != nil {
		return nil, err
	}
	for ok := iter.First(); ok; ok = iter.Next() {
		names = append(names, string(iter.Key()[len(start):]))
	}
	return names, iter.Close()
}

// SetNotes removes the notes whose names start with any of the prefixes, and then stores others: all or none, and synced.
func (j *Journal) SetNotes(notes map[string][]byte, dropped ...string) error {
	j.writing.RLock()
	defer j.writing.RUnlock()
	return j.commit(pebble.Sync, func(batch *pebble.Batch) (err error) {
		for _, prefix := range dropped {
			keys := under(noteKey(prefix))
			err = errors.Join(err, batch.DeleteRange(keys.LowerBound, keys.UpperBound, nil))
		}
		for name, note := range notes {
			err = errors.Join(err, batch.Set(noteKey(name), note, nil))
		}
		return err
	})
}
