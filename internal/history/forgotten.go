package history

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"orkas/internal/home"
	"orkas/internal/recall"
)

// Forgotten gathers deleted conversations, so that an index is rewritten once for many. It is safe for concurrent use.
type Forgotten struct {
	// Dir has an empty file for each of them, and exists only while there are any.
	Dir   string
	Index *recall.Lazy

	mu sync.Mutex
}

// Add has the next Purge, of this host or a later one, remove a conversation.
func (f *Forgotten) Add(conversation string) error {
	if !f.Index.Exists() {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return home.Put(filepath.Join(f.Dir, conversation), nil)
}

// Purge removes their text from the index's files.
func (f *Forgotten) Purge() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	entries, err := os.ReadDir(f.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var conversations []string
	for _, entry := range entries {
		conversations = append(conversations, entry.Name())
	}
	index, err := f.Index.Get()
	if err != nil {
		return err
	} else if err := index.Delete(conversations...); err != nil {
		return err
	}
	return os.RemoveAll(f.Dir)
}
