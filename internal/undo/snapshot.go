package undo

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"time"
)

// snapshot is a workspace before a turn's first write.
type snapshot struct {
	// Entries are by absolute path. An omitted folder stands for all that it holds.
	Entries map[string]entry
	// Excess is set, and there are no entries, if the workspace is past the limits.
	Excess string
}

// hides reports whether the snapshot cannot tell what was at a path.
func (s *snapshot) hides(workspace, path string) bool {
	if s.Excess != "" || !within(workspace, path) {
		return true
	}
	for above := range upwards(path) {
		if e, ok := s.Entries[above]; ok {
			return e.Omitted != ""
		}
	}
	return true
}

// takeSnapshot brings the workspace's cache up to date and links it into the
// turn's folder.
func (s *Store) takeSnapshot(ctx context.Context, t *turn) error {
	cache := s.cacheDir(t.Workspace)
	lock := s.cacheLock(cache)
	lock.Lock()
	defer lock.Unlock()

	var previous snapshot
	if load(filepath.Join(cache, snapshotFile), &previous) != nil || !worthKeeping(cache, previous) {
		previous = snapshot{}
		if err := removeCache(cache); err != nil {
			return err
		}
	}
	err := errors.Join(os.MkdirAll(cache, 0o700), os.WriteFile(userFile(cache, t.key.Conversation), nil, 0o600))
	if err != nil {
		return err
	}
	if t.snapshot, err = scan(ctx, t.Workspace, t.options.Skip, s.limits, len(previous.Entries)); err != nil {
		return err
	}
	base, err := openPack(cache, baseFile)
	if err != nil {
		return err
	}
	for _, e := range previous.Entries {
		base.offsets[e.Sum] = e.Offset
	}
	stopped := keepAll(ctx, t.Workspace, t.snapshot.Entries, previous.Entries, base)
	if err := base.close(); err != nil {
		// The disk may be full, and the journal needs it more.
		return errors.Join(err, removeCache(cache))
	} else if stopped != nil {
		return stopped
	}
	path, now := filepath.Join(cache, snapshotFile), time.Now()
	if len(previous.Entries) > 0 && maps.Equal(previous.Entries, t.snapshot.Entries) {
		err = os.Chtimes(path, now, now)
	} else {
		err = save(path, &t.snapshot)
	}
	if err != nil {
		return err
	}
	return t.commit(cache)
}

// worthKeeping reports whether a cache is whole, and about half or more of it is still in use.
func worthKeeping(cache string, cached snapshot) bool {
	var used, end int64
	for _, e := range cached.Entries {
		if e.Sum != "" {
			used, end = used+e.Size, max(end, e.Offset+e.Size)
		}
	}
	info, err := os.Stat(filepath.Join(cache, baseFile))
	return err == nil && info.Size() >= end && info.Size() <= 2*used+1<<20
}

// commit starts the turn's log and links it to a cache. The turn is open once it has a snapshot.
func (t *turn) commit(cache string) error {
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return err
	}
	t.Taken = time.Now().UnixNano()
	if err := t.startLog(); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(t.dir, baseFile))
	for _, name := range []string{baseFile, snapshotFile} {
		if err := os.Link(filepath.Join(cache, name), filepath.Join(t.dir, name)); err != nil {
			return errors.Join(err, t.log.Close())
		}
	}
	syncDir(t.dir)
	syncDir(filepath.Dir(t.dir))
	return nil
}
