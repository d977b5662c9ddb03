// Package tree walks a folder in parallel and leaves out what git would ignore.
// It follows no symbolic link, so a walk stays inside its root whatever is
// renamed meanwhile.
package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
)

const (
	maxDepth   = 1000 // folders within folders; each holds a descriptor
	batchSize  = 16   // files that a goroutine takes at a time
	maxWorkers = 12   // bounds the memory that visitors hold at once
)

// Options says what to walk. Its functions may be nil. They are called from
// several goroutines, with paths like Entry.Path.
type Options struct {
	// Start is the folder or file to walk, relative to the root, with slashes and
	// through no symbolic link. Empty means the root. It is walked even if a rule
	// ignores it, or all that it holds.
	Start string
	// GlobalIgnore is the path of the user's core.excludesFile, which need not exist.
	GlobalIgnore string
	// Folders has the folders below Start visited too, each before its contents.
	Folders bool
	// Skip hides a path and all that is below it.
	Skip func(relative string) bool
	// Ignored is told of each path that an ignore rule left out, but not of its contents.
	Ignored func(relative string, folder bool)
	// Unreadable is told of each folder or ignore file that the walk went on without.
	Unreadable func(relative string, err error)
}

// Entry is something in a folder. Its methods work only until visit returns.
type Entry struct {
	Path string      // relative to the root, with slashes
	Type fs.FileMode // the type bits alone: zero for a regular file

	in   handle
	name string
}

var errNotRegular = errors.New("not a regular file")

// Open opens a regular file for reading, and refuses anything else.
func (e Entry) Open() (io.ReadCloser, error) {
	if !e.Type.IsRegular() {
		return nil, pathError("open", e.Path, errNotRegular)
	}
	file, err := e.in.open(e.name)
	return file, pathError("open", e.Path, err)
}

// Info describes the entry itself, never a link's target. On Unix its Sys is a *unix.Stat_t.
func (e Entry) Info() (fs.FileInfo, error) {
	info, err := e.in.stat(e.name)
	return info, pathError("stat", e.Path, err)
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// Walk calls visit, from several goroutines and in no order, for everything that
// is neither ignored nor named .git. It stops at visit's first error and returns it.
// A repository inside the root is walked by its own ignore rules. Git's index is
// not read, so a tracked file that a rule matches is left out as well.
func Walk(ctx context.Context, root *os.Root, options Options, visit func(Entry) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &walker{Options: options, ctx: ctx, stop: stop, visit: visit}
	if err := w.begin(root); err != nil {
		return err
	}
	w.queue.drain(w.work)
	return context.Cause(ctx)
}

type walker struct {
	Options
	ctx    context.Context
	stop   context.CancelCauseFunc
	visit  func(Entry) error
	base   string // the root's real path
	global []pattern
	queue  queue
}

func (w *walker) skips(path string) bool { return w.Skip != nil && w.Skip(path) }

func (w *walker) unreadable(path string, err error) {
	if w.Unreadable != nil && !errors.Is(err, fs.ErrNotExist) {
		w.Unreadable(path, err)
	}
}

func (w *walker) work(b batch) {
	defer b.in.release()
	for _, entry := range b.entries {
		if w.ctx.Err() != nil {
			return
		}
		if w.Folders || !entry.Type.IsDir() {
			if err := w.visit(entry); err != nil {
				w.stop(err)
				return
			}
		}
		if entry.Type.IsDir() {
			if err := w.descend(b.in, entry.name); err != nil {
				w.unreadable(entry.Path, err)
			}
		}
	}
}

func (w *walker) descend(parent *folder, name string) error {
	if len(parent.names) >= maxDepth {
		return fmt.Errorf("folders are nested more than %d deep", maxDepth)
	}
	f, err := parent.enter(name)
	if err != nil {
		return err
	}
	defer f.release()
	return w.list(f, false)
}

// list queues what f holds: each folder alone, and the rest in batches.
func (w *walker) list(f *folder, askedFor bool) error {
	found, err := f.list()
	if err != nil {
		return err
	}
	w.readRules(f, func(name string) bool {
		return slices.ContainsFunc(found, func(e fs.DirEntry) bool { return e.Name() == name })
	})
	if askedFor && f.rules.ignoreAllIn(f.names) {
		f.rules = nil
	}
	files := make([]Entry, 0, len(found))
	names := append(slices.Clip(f.names), "")
	for _, item := range found {
		if w.ctx.Err() != nil {
			return nil
		}
		entry := f.entry(item.Name(), item.Type())
		names[len(names)-1] = entry.name
		switch {
		case entry.name == gitName || w.skips(entry.Path):
		case f.rules.ignore(names, item.IsDir()):
			if w.Ignored != nil {
				w.Ignored(entry.Path, item.IsDir())
			}
		case item.IsDir():
			w.queue.push(f, []Entry{entry})
		default:
			files = append(files, entry)
		}
	}
	for entries := range slices.Chunk(files, batchSize) {
		w.queue.push(f, entries)
	}
	return nil
}
