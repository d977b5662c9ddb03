package undo

import (
	"errors"
	"io/fs"
	"iter"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Why an entry has no saved content.
const (
	ignored    = "git ignores it"
	skipped    = "it is out of reach"
	tooLarge   = "it is larger than 32 MiB"
	special    = "it is not a file, link or folder"
	unreadable = "it cannot be read"
)

// entry is the state of a path. The zero entry is a path with nothing at it.
type entry struct {
	Exists             bool
	Mode               fs.FileMode
	Size, Mtime, Ctime int64
	Inode              uint64
	Owner, Group       int
	// Born is when the inode was made, if that was asked for and the system knows.
	Born int64
	// Omitted says why the path is not covered.
	Omitted string

	// Sum is the digest of a file's content or a link's target, which is at Offset in a pack.
	Sum    string
	Offset int64
	InBase bool
	// Racy means that it was read so soon after a change that another could leave the same times.
	Racy bool
}

// describe returns the entry, without content, for the results of a stat.
func describe(info fs.FileInfo, err error) entry {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return entry{}
	} else if err != nil {
		return entry{Exists: true, Omitted: unreadable}
	}
	e := entry{Exists: true, Mode: info.Mode(), Size: info.Size(), Mtime: info.ModTime().UnixNano()}
	addSystem(&e, info)
	if e.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		e.Omitted = special
	} else if e.Mode.IsRegular() && e.Size > maxFileBytes {
		e.Omitted = tooLarge
	}
	return e
}

func (e entry) isLink() bool     { return e.Mode&fs.ModeSymlink != 0 }
func (e entry) hasContent() bool { return e.Exists && e.Omitted == "" && !e.Mode.IsDir() }

// same reports whether two entries, with their sums, are the same to a user.
func (e entry) same(other entry) bool {
	return e.Exists == other.Exists && e.Mode == other.Mode && e.Sum == other.Sum && e.Omitted == other.Omitted
}

func (e entry) sameStat(other entry) bool {
	return e.Exists == other.Exists && e.Mode == other.Mode && e.Size == other.Size &&
		e.Mtime == other.Mtime && e.Ctime == other.Ctime && e.Inode == other.Inode
}

// holds reports whether e is sure to have the content of a path whose stat is now.
func (e entry) holds(now entry) bool { return e.Sum != "" && !e.Racy && e.sameStat(now) }

// recent reports whether a write at this moment could leave the entry's ctime as it is.
func (e entry) recent() bool {
	grain := 20 * time.Millisecond
	if e.Ctime%int64(time.Second) == 0 {
		grain = 2 * time.Second
	}
	return e.Ctime+int64(grain) >= fileClock()
}

// below returns path relative to folder, and whether it is that folder or inside it.
func below(folder, path string) (string, bool) {
	const separator = string(filepath.Separator)
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, separator))
	if !ok || rest == "" {
		return "", ok
	}
	return strings.CutPrefix(rest, separator)
}

func within(folder, path string) bool {
	_, ok := below(folder, path)
	return ok
}

// upwards yields a path and then each folder above it.
func upwards(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
	}
}
