package grep

import (
	"maps"
	"slices"
	"sync"
)

// firsts keeps the limit lowest items of those added, in memory that is
// proportional to limit. Items of one path must be added together, in order.
type firsts[T any] struct {
	limit int

	mu     sync.Mutex
	byPath map[string][]T
	held   int
	total  int
	cutoff string // later paths cannot be among the first; empty until that is known
}

func newFirsts[T any](limit int) *firsts[T] {
	return &firsts[T]{limit: max(0, limit), byPath: map[string][]T{}}
}

// room says how many items of path could be kept.
func (f *firsts[T]) room(path string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cutoff != "" && path > f.cutoff {
		return 0
	}
	return f.limit
}

// add takes the first items of path, which has count in all.
func (f *firsts[T]) add(path string, count int, items ...T) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.total += count
	if len(items) > 0 {
		f.byPath[path] = items
		if f.held += len(items); f.held/2 > f.limit {
			f.trim()
		}
	}
}

// trim drops what is past the limit, and returns the remaining paths in order.
func (f *firsts[T]) trim() (paths []string) {
	f.held = 0
	for _, path := range slices.Sorted(maps.Keys(f.byPath)) {
		items := f.byPath[path]
		if room := f.limit - f.held; room == 0 {
			delete(f.byPath, path)
			continue
		} else if len(items) >= room {
			items, f.cutoff = items[:room], path
		}
		f.byPath[path], paths = items, append(paths, path)
		f.held += len(items)
	}
	return paths
}

// result gives the items in order, and how many more there were.
func (f *firsts[T]) result() (items []T, more int) {
	paths := f.trim()
	items = slices.Grow(items, f.held)
	for _, path := range paths {
		items = append(items, f.byPath[path]...)
	}
	return items, f.total - len(items)
}
