package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"orkas/internal/tree"
)

// scan stats a workspace, and reads nothing but its ignore files. It makes room for the expected entries.
func scan(ctx context.Context, workspace string, skip func(string) bool, limit limits, expected int) (snapshot, error) {
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return snapshot{}, err
	}
	defer root.Close()
	var (
		mu      sync.Mutex
		bytes   int64
		closed  []string
		entries = make(map[string]entry, expected)
	)
	entries[workspace] = describe(root.Stat("."))
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	note := func(path string, e entry) {
		mu.Lock()
		defer mu.Unlock()
		if e.Exists {
			entries[path] = e
		}
		if e.hasContent() {
			bytes += e.Size
		}
		if len(entries) > limit.entries || bytes > limit.bytes {
			stop(errExcess)
		}
	}
	err = tree.Walk(ctx, root, tree.Options{
		Folders: true,
		Skip: func(relative string) bool {
			skips := skip != nil && skip(relative)
			if skips {
				note(filepath.Join(workspace, relative), entry{Exists: true, Omitted: skipped})
			}
			return skips
		},
		Ignored: func(relative string, _ bool) {
			path := filepath.Join(workspace, relative)
			e := describe(os.Lstat(path))
			e.Omitted = ignored
			note(path, e)
		},
		Unreadable: func(relative string, _ error) {
			mu.Lock()
			defer mu.Unlock()
			closed = append(closed, filepath.Join(workspace, relative))
		},
	}, func(found tree.Entry) error {
		note(filepath.Join(workspace, found.Path), describe(found.Info()))
		return nil
	})
	if errors.Is(err, errExcess) {
		return snapshot{Excess: fmt.Sprintf("the workspace has more than %d files or %d MiB that git does not ignore, "+
			"so only the files that a call named are covered", limit.entries, limit.bytes>>20)}, nil
	}
	for _, path := range closed {
		if e := entries[path]; e.Mode.IsDir() {
			e.Omitted = unreadable
			entries[path] = e
		}
	}
	return snapshot{Entries: entries}, err
}

var errExcess = errors.New("past the limits")

// keepAll gives the entries their content: from known if their stat shows no change, or else from disk.
func keepAll(ctx context.Context, workspace string, entries, known map[string]entry, to *pack) error {
	var paths []string
	for path, e := range entries {
		if old := known[path]; e.hasContent() && old.holds(e) {
			entries[path] = old
		} else if e.hasContent() {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	read := make([]entry, len(paths))
	err := inParallel(ctx, workspace, len(paths), min(runtime.GOMAXPROCS(0), 8), func(files *cursor, i int) {
		read[i] = files.keep(paths[i], known[paths[i]], to)
	})
	for i, path := range paths {
		entries[path] = read[i]
	}
	return err
}
