package recall

import (
	"os"
	"sync"
)

// Lazy is an index that is opened when it is first needed.
type Lazy struct {
	Dir string

	mu    sync.Mutex
	index *Index
}

// Get opens the index, or returns the one that is open.
func (l *Lazy) Get() (*Index, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.index == nil {
		x, err := Open(l.Dir)
		if err != nil {
			return nil, err
		}
		l.index = x
	}
	return l.index, nil
}

func (l *Lazy) opened() *Index {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.index
}

// Exists reports whether the index has ever been used.
func (l *Lazy) Exists() bool {
	_, err := os.Stat(l.Dir)
	return err == nil || l.opened() != nil
}

// Busy reports whether passages are being embedded.
func (l *Lazy) Busy() bool {
	x := l.opened()
	return x != nil && x.Busy()
}

// Close closes the index if it is open.
func (l *Lazy) Close() error {
	if x := l.opened(); x != nil {
		return x.Close()
	}
	return nil
}

// batchDocuments is how many passages and sources are worth a sync.
const batchDocuments = 2048

// Batch gathers sources for one Put.
type Batch struct {
	Sources   []Source
	documents int
}

// Add reports whether the batch is now full.
func (b *Batch) Add(source Source) (full bool) {
	b.Sources, b.documents = append(b.Sources, source), b.documents+1+len(source.Passages)
	return b.documents >= batchDocuments
}
