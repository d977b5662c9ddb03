// Package grep finds files by name and lines by regexp.
//
// A glob is matched from Options.Start, or against names at any depth if it has
// no slash. It may use *, **, ?, [a-z] and {a,b}; a leading ! inverts it, and an
// empty one matches everything.
package grep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"orkas/internal/tree"
)

// Query says which lines to find.
type Query struct {
	Pattern string // in the syntax of package regexp
	Glob    string
	Limit   int // on the matches returned; the rest are counted
}

// Match is a matching line.
type Match struct {
	Path string
	Line int    // from 1
	Text string // valid UTF-8 without the line ending; a long line is clipped around its first match
}

// Result holds the first matches by path and line.
type Result struct {
	Matches []Match
	More    int // matching lines past the limit
	LeftOut
}

// Listing holds the first paths in order. Those of folders end with a slash.
type Listing struct {
	Paths []string
	More  int // paths past the limit
	LeftOut
}

// LeftOut counts what was not looked into.
type LeftOut struct {
	Ignored    int // folders, and files that the glob matches
	Unreadable int // files and folders
	Binary     int // files with a zero byte in their first 128 KiB
	// Cause is why one folder or ignore file was unreadable.
	Cause string
}

type tally struct {
	ignored, unreadable, binary atomic.Int64
	once                        sync.Once
	cause                       string
}

func (t *tally) total() LeftOut {
	return LeftOut{int(t.ignored.Load()), int(t.unreadable.Load()), int(t.binary.Load()), t.cause}
}

// Files lists what glob matches.
func Files(ctx context.Context, root *os.Root, options tree.Options, glob string, limit int) (Listing, error) {
	var left tally
	found := newFirsts[string](limit)
	err := walk(ctx, root, options, glob, &left, func(entry tree.Entry) {
		if entry.Type.IsDir() {
			entry.Path += "/"
		}
		found.add(entry.Path, 1, entry.Path)
	})
	if err != nil {
		return Listing{}, err
	}
	paths, more := found.result()
	return Listing{paths, more, left.total()}, nil
}

// Search finds the matching lines of regular files: UTF-8 or, after a byte order mark, UTF-16.
func Search(ctx context.Context, root *os.Root, options tree.Options, query Query) (Result, error) {
	p, err := compile(query.Pattern)
	if err != nil {
		return Result{}, err
	}
	var left tally
	found := newFirsts[Match](query.Limit)
	searchers := sync.Pool{New: func() any { return newSearcher(ctx, p) }}
	err = walk(ctx, root, options, query.Glob, &left, func(entry tree.Entry) {
		if !entry.Type.IsRegular() {
			return
		}
		s := searchers.Get().(*searcher)
		defer searchers.Put(s)
		switch file, err := s.searchEntry(entry, found.room(entry.Path)); {
		case err == nil:
			found.add(entry.Path, file.count, file.matches...)
		case errors.Is(err, errBinary):
			left.binary.Add(1)
		case !errors.Is(err, fs.ErrNotExist):
			left.unreadable.Add(1)
		}
	})
	if err != nil {
		return Result{}, err
	}
	matches, more := found.result()
	return Result{matches, more, left.total()}, nil
}

func (s *searcher) searchEntry(entry tree.Entry, keep int) (fileMatches, error) {
	file, err := entry.Open()
	if err != nil {
		return fileMatches{}, err
	}
	defer file.Close()
	return s.search(entry.Path, file, keep)
}

// SearchFile is Search for one open file, to be called path. It takes no notice of the glob.
func SearchFile(ctx context.Context, path string, file io.Reader, query Query) (Result, error) {
	p, err := compile(query.Pattern)
	if err != nil {
		return Result{}, err
	}
	found, err := newSearcher(ctx, p).search(path, file, max(0, query.Limit))
	if err != nil {
		return Result{}, fmt.Errorf("search %s: %w", path, err)
	}
	return Result{Matches: found.matches, More: found.count - len(found.matches)}, nil
}
