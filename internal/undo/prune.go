package undo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// stored is the folder of a turn, or of a cache if it has no conversation.
type stored struct {
	dir, conversation string
	used              time.Time
	bytes             int64
}

// prune drops the least recently used turns and caches that are past the
// limits. It leaves what is in use, and what it fails to remove, for next time.
func (s *Store) prune() {
	var folders []stored
	for _, key := range s.turns() {
		folders = append(folders, measure(s.turnDir(key), key.Conversation, logFile, packFile, changesFile, baseFile, snapshotFile))
	}
	caches, _ := os.ReadDir(filepath.Join(s.dir, "caches"))
	for _, cache := range caches {
		folders = append(folders, measure(filepath.Join(s.dir, "caches", cache.Name()), "", snapshotFile, baseFile))
	}
	slices.SortFunc(folders, func(a, b stored) int { return b.used.Compare(a.used) })

	turns, bytes := 0, int64(0)
	for _, folder := range folders {
		if bytes += folder.bytes; folder.conversation != "" {
			turns++
		}
		if turns > s.limits.turns || bytes > s.limits.storeBytes || time.Since(folder.used) > s.limits.age {
			s.drop(folder)
		}
	}
}

// measure takes the time of last use from the first of the files.
func measure(dir, conversation string, files ...string) stored {
	folder := stored{dir: dir, conversation: conversation}
	for i, name := range files {
		// What an open turn shares with a cache counts once.
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && (conversation == "" || name != baseFile || !hardLinked(info)) {
			if folder.bytes += info.Size(); i == 0 {
				folder.used = info.ModTime()
			}
		}
	}
	return folder
}

func (s *Store) drop(folder stored) {
	if folder.conversation == "" {
		if lock := s.cacheLock(folder.dir); lock.TryLock() {
			defer lock.Unlock()
			_ = removeCache(folder.dir)
		}
		return
	}
	s.ifUnlocked(folder.conversation, func(c *conversation) {
		if c.open == nil || c.open.dir != folder.dir {
			_ = removeTurn(folder.dir)
		}
	})
}

func removeTurn(dir string) error {
	// What names content goes before the content, in case we are cut short.
	if err := os.Remove(filepath.Join(dir, changesFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return removeCache(dir)
}

func removeCache(dir string) error {
	if err := os.Remove(filepath.Join(dir, snapshotFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	syncDir(dir)
	return os.RemoveAll(dir)
}
