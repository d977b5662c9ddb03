package documents

import (
	"context"
	"crypto/sha256"
	"io"
	"slices"
	"sync"
)

const (
	maxCachedDocuments = 32
	maxCachedBytes     = maxTextBytes
	// maxConversions at a time bounds the memory that many readers take together.
	maxConversions = 4
)

// recent lets a caller page through a document without converting it each time.
var recent = newCache()

type cache struct {
	slots chan struct{}

	mu      sync.Mutex
	entries []cached // the latest used first
	running map[[sha256.Size]byte]chan struct{}
}

type cached struct {
	hash [sha256.Size]byte
	converted
}

func newCache() *cache {
	return &cache{slots: make(chan struct{}, maxConversions), running: map[[sha256.Size]byte]chan struct{}{}}
}

// convert returns what convert makes of a file. Callers with the same content share one conversion.
func (c *cache) convert(ctx context.Context, file io.ReaderAt, size int64, convert func(io.Reader) (converted, error)) (converted, error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, size)); err != nil {
		return converted{}, err
	}
	hash := [sha256.Size]byte(sum.Sum(nil))
	for {
		result, found, other := c.findOrClaim(hash)
		if found {
			return result, nil
		} else if other == nil {
			break
		}
		select {
		case <-other:
		case <-ctx.Done():
			return converted{}, ctx.Err()
		}
	}
	defer c.release(hash)
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return converted{}, ctx.Err()
	}
	// The file may have changed since it was hashed.
	sum.Reset()
	result, err := convert(io.TeeReader(io.NewSectionReader(file, 0, size), sum))
	if err == nil && [sha256.Size]byte(sum.Sum(nil)) == hash {
		c.add(cached{hash, result})
	}
	return result, err
}

// findOrClaim returns the result, or else a channel that closes when another
// caller has tried for it. With neither, the work is this caller's, who must release it.
func (c *cache) findOrClaim(hash [sha256.Size]byte) (result converted, found bool, other <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.entries, func(e cached) bool { return e.hash == hash }); i >= 0 {
		entry := c.entries[i]
		c.entries = slices.Insert(slices.Delete(c.entries, i, i+1), 0, entry)
		return entry.converted, true, nil
	}
	if other = c.running[hash]; other == nil {
		c.running[hash] = make(chan struct{})
	}
	return converted{}, false, other
}

func (c *cache) release(hash [sha256.Size]byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.running[hash])
	delete(c.running, hash)
}

func (c *cache) add(entry cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = slices.Insert(c.entries, 0, entry)
	total := 0
	for i, e := range c.entries {
		if total += len(e.text); e.image != nil {
			total += len(e.image.Content)
		}
		if i == maxCachedDocuments || total > maxCachedBytes {
			c.entries = slices.Delete(c.entries, i, len(c.entries))
			return
		}
	}
}
