package undo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// cursor reaches absolute paths without passing through any link, even one that
// is swapped in meanwhile. It keeps the last folder open, so sorted paths are cheap.
type cursor struct {
	workspace string
	dir       string
	root      *os.Root
	buffer    bytes.Buffer
}

// parent returns the folder that holds path, and its name there.
func (c *cursor) parent(path string) (*os.Root, string, error) {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if c.root != nil && c.dir == dir {
		return c.root, name, nil
	}
	c.close()
	top := c.workspace
	if !within(top, dir) {
		top = filepath.VolumeName(dir) + string(filepath.Separator)
	}
	root, err := enter(os.Lstat, os.OpenRoot, top)
	rest, _ := below(top, dir)
	for step := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == filepath.Separator }) {
		if err != nil {
			break
		}
		above := root
		root, err = enter(above.Lstat, above.OpenRoot, step)
		_ = above.Close()
	}
	c.dir, c.root = dir, root
	return root, name, err
}

// enter opens a folder that is not a link.
func enter(lstat func(string) (fs.FileInfo, error), open func(string) (*os.Root, error), name string) (*os.Root, error) {
	info, err := lstat(name)
	if err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, syscall.ENOTDIR
	}
	root, err := open(name)
	if err != nil {
		return nil, err
	}
	if opened, err := root.Stat("."); err != nil || !os.SameFile(info, opened) {
		return nil, errors.Join(errChanged, root.Close())
	}
	return root, nil
}

var errChanged = errors.New("it has changed since")

func (c *cursor) close() {
	if c.root != nil {
		_ = c.root.Close()
		c.root = nil
	}
}

func (c *cursor) stat(path string) entry {
	root, name, err := c.parent(path)
	if err != nil {
		return describe(nil, err)
	}
	return describe(root.Lstat(name))
}

// read returns a path's entry with its sum, and its content, which the next read overwrites.
func (c *cursor) read(path string) (entry, []byte) {
	e := c.stat(path)
	if !e.hasContent() {
		return e, nil
	}
	e.Racy = e.recent()
	c.buffer.Reset()
	if err := c.fill(filepath.Base(path), e); err != nil {
		e.Omitted = unreadable
		return e, nil
	}
	content := c.buffer.Bytes()
	if e.Size = int64(len(content)); e.Size > maxFileBytes {
		e.Omitted = tooLarge
		return e, nil
	}
	e.Sum = digest(content)
	return e, content
}

func (c *cursor) fill(name string, e entry) error {
	if e.isLink() {
		target, err := c.root.Readlink(name)
		c.buffer.WriteString(target)
		return err
	}
	file, err := openSame(c.root, name, os.O_RDONLY, e)
	if err != nil {
		return err
	}
	defer file.Close()
	c.buffer.Grow(int(e.Size) + bytes.MinRead)
	_, err = c.buffer.ReadFrom(io.LimitReader(file, maxFileBytes+1))
	return err
}

// openSame opens the inode that e describes, and nothing that has taken its place.
func openSame(root *os.Root, name string, flag int, e entry) (*os.File, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for its other end.
	file, err := root.OpenFile(name, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened := describe(file.Stat()); opened.Inode != e.Inode || opened.Mode.Type() != e.Mode.Type() {
		return nil, errors.Join(errChanged, file.Close())
	}
	return file, nil
}

// keep reads a path and adds its content to a pack, unless known has that content already.
func (c *cursor) keep(path string, known entry, to *pack) entry {
	e, content := c.read(path)
	if e.Sum == known.Sum {
		e.Offset, e.InBase = known.Offset, known.InBase
	} else if e.Sum != "" {
		to.add(&e, content)
	}
	return e
}

// inParallel runs the jobs below count, in runs of neighbours, each worker with a cursor of its own.
func inParallel(ctx context.Context, workspace string, count, workers int, job func(files *cursor, i int)) error {
	const run = 32
	var taken atomic.Int64
	var group sync.WaitGroup
	for range min(workers, (count+run-1)/run) {
		group.Go(func() {
			files := cursor{workspace: workspace}
			defer files.close()
			for end := 0; end < count; {
				end = int(taken.Add(run))
				for i := end - run; i < min(end, count) && ctx.Err() == nil; i++ {
					job(&files, i)
				}
			}
		})
	}
	group.Wait()
	return ctx.Err()
}
