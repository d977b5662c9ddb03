package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Delete durably removes a conversation's events, blobs and card. Their bytes stay in the journal's files until Scrub.
func (j *Journal) Delete(conversation string) error {
	j.scrubbing.Lock()
	defer j.scrubbing.Unlock()
	j.writing.RLock()
	defer j.writing.RUnlock()
	j.cards.RLock()
	defer j.cards.RUnlock()
	return j.commit(pebble.Sync, func(batch *pebble.Batch) error {
		return errors.Join(dropContent(batch, conversation), j.unlistCard(batch, conversation),
			batch.Delete(cardKey(conversation), nil), batch.Set(deletedKey(conversation), nil, nil))
	})
}

func dropContent(batch *pebble.Batch, conversation string) (err error) {
	for _, keys := range contentOf(conversation) {
		err = errors.Join(err, batch.DeleteRange(keys.LowerBound, keys.UpperBound, nil))
	}
	return err
}

// Scrub rewrites the journal's files without the conversations that have been deleted, before a crash too.
// It costs about as much for many as for one, and next to nothing for none.
func (j *Journal) Scrub() error {
	j.scrubbing.Lock()
	defer j.scrubbing.Unlock()
	return guard(j.scrub)
}

func (j *Journal) scrub() error {
	deleted, err := j.names([]byte(deletedPrefix))
	if err != nil || len(deleted) == 0 {
		return err
	} else if err := j.Writable(); err != nil {
		return err
	}
	ranges := []*pebble.IterOptions{under([]byte(cardPrefix)), under([]byte(recencyPrefix)), under([]byte(workspacePrefix))}
	for _, conversation := range deleted {
		ranges = append(ranges, contentOf(conversation)...)
	}
	err = j.retireLogs()
	for _, keys := range ranges {
		if err == nil {
			err = j.db.Compact(context.Background(), keys.LowerBound, keys.UpperBound, false)
		}
	}
	if err != nil {
		return err
	}
	j.writing.RLock()
	defer j.writing.RUnlock()
	return j.commit(pebble.NoSync, func(batch *pebble.Batch) (err error) {
		for _, conversation := range deleted {
			err = errors.Join(err, batch.Delete(deletedKey(conversation), nil))
		}
		return err
	})
}

// retireLogs holds back every other write, so that no log comes into use while old ones are wiped.
func (j *Journal) retireLogs() (err error) {
	j.writing.Lock()
	defer j.writing.Unlock()
	// Pebble writes over old logs without clearing them, so the one that the first flush takes up may hold old bytes too.
	for range 2 {
		if err == nil {
			err = errors.Join(j.db.Set([]byte(deviceKey), []byte(j.device), pebble.NoSync), j.db.Flush())
		}
		if err == nil {
			err = j.wipeOldLogs()
		}
	}
	return err
}

func (j *Journal) wipeOldLogs() error {
	names, err := j.fs.List(j.dir)
	logs := slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".log") })
	slices.SortFunc(logs, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	for _, name := range logs[:max(len(logs)-1, 0)] {
		// Pebble may remove the file meanwhile, and removes an empty one as readily.
		file, createErr := j.fs.Create(j.fs.PathJoin(j.dir, name), vfs.WriteCategoryUnspecified)
		if err = errors.Join(err, createErr); createErr == nil {
			err = errors.Join(err, file.Sync(), file.Close())
		}
	}
	return err
}
