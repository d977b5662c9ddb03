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

// Delete removes a conversation's events, blobs and card, and leaves none of their bytes in the journal's files.
func (j *Journal) Delete(conversation string) error {
	if err := j.Writable(); err != nil {
		return err
	}
	ranges := []*pebble.IterOptions{under(eventsOf(conversation)), under(blobKey(conversation, ""))}
	err := guard(func() error { return j.erase(conversation, ranges) })
	for _, prefix := range []string{cardPrefix, recencyPrefix, workspacePrefix} {
		ranges = append(ranges, under([]byte(prefix)))
	}
	for _, keys := range ranges {
		if err == nil {
			err = j.db.Compact(context.Background(), keys.LowerBound, keys.UpperBound, false)
		}
	}
	return err
}

// erase holds back every other write, so that no log comes into use while old ones are wiped.
func (j *Journal) erase(conversation string, ranges []*pebble.IterOptions) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	j.cards.RLock()
	batch := j.db.NewBatch()
	err := errors.Join(j.unlistCard(batch, conversation), batch.Delete(cardKey(conversation), nil))
	for _, keys := range ranges {
		err = errors.Join(err, batch.DeleteRange(keys.LowerBound, keys.UpperBound, nil))
	}
	if err == nil {
		err = batch.Commit(pebble.Sync)
	}
	j.cards.RUnlock()
	// Pebble writes over old logs without clearing them, so the one that the first flush takes up may hold old bytes too.
	for range 2 {
		if err == nil {
			err = errors.Join(j.db.Set([]byte(deviceKey), []byte(j.device), pebble.NoSync), j.db.Flush())
		}
		if err == nil {
			err = j.wipeOldLogs()
		}
	}
	return errors.Join(err, batch.Close())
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
