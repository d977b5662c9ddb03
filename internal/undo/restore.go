package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// restorer writes the saved content of the turn in dir.
type restorer struct {
	*cursor
	dir string
}

// check returns the present state of a path, or errChanged if that is not one to replace.
func (r *restorer) check(m *move) (entry, error) {
	// An interrupted write may have left this behind.
	if root, name, err := r.parent(m.Path); err == nil && m.resumed {
		_ = root.Remove(tempName(name))
	}
	now, content := r.read(m.Path)
	switch underway := m.resumed || m.touched; {
	case now.same(m.to):
		m.settled = true
	case now.same(m.from):
	case now.Omitted == unreadable:
		return now, errors.New(unreadable)
	case underway && !now.Exists && m.from.Mode.IsDir() != m.to.Mode.IsDir():
	case underway && now.Mode.IsDir() && (now.Mode == m.from.Mode|0o700 || now.Mode == m.to.Mode|0o700):
	case m.resumed && now.hasContent() && r.inPlace(m) && r.halfWritten(m, content):
	default:
		return now, errChanged
	}
	return now, nil
}

// unlock lets us write in a read-only folder that is about to go or to change its mode.
func (r *restorer) unlock(m *move) error {
	if !m.from.Mode.IsDir() || m.from.Mode&0o700 == 0o700 {
		return nil
	}
	if now, err := r.check(m); err != nil || m.settled || !now.Mode.IsDir() {
		return err
	}
	return r.chmod(m, m.from.Mode|0o700)
}

// remove takes away what cannot be replaced by a rename.
func (r *restorer) remove(m *move) error {
	if !m.from.Exists || m.to.Exists && m.from.Mode.IsDir() == m.to.Mode.IsDir() {
		return nil
	}
	now, err := r.check(m)
	if err != nil || m.settled || !now.Exists || now.Mode.IsDir() != m.from.Mode.IsDir() {
		return err
	} else if _, err := saved(r.dir, m.from); err != nil {
		return err
	}
	if err := r.root.Remove(filepath.Base(m.Path)); err != nil {
		if m.touched {
			_ = r.chmod(m, m.from.Mode)
		}
		return err
	}
	m.touched = true
	return nil
}

// write puts a file, link or folder at the path.
func (r *restorer) write(m *move) error {
	if !m.to.Exists {
		return nil
	}
	now, err := r.check(m)
	if err != nil || m.settled || m.to.Mode.IsDir() && now.Mode.IsDir() {
		return err
	}
	root, name, err := r.parent(m.Path)
	if err != nil {
		return err
	}
	content, err := saved(r.dir, m.to)
	if err != nil {
		return err
	} else if r.inPlace(m) {
		return r.overwrite(m, now, content)
	}
	// A folder, too, gets its name only when it has its mode.
	temp := tempName(name)
	if err = create(root, temp, m.to, content); err == nil && !r.stat(m.Path).sameStat(now) {
		err = errChanged
	}
	if err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
		return err
	}
	m.touched = true
	return nil
}

// lock gives a folder its mode.
func (r *restorer) lock(m *move) error {
	if !m.to.Mode.IsDir() {
		return nil
	}
	return r.chmod(m, m.to.Mode)
}

func (r *restorer) chmod(m *move, mode fs.FileMode) error {
	root, name, err := r.parent(m.Path)
	if err != nil {
		return err
	}
	m.touched = true
	return root.Chmod(name, mode)
}

func tempName(name string) string { return fmt.Sprintf(".orkas-undo-%x", digest([]byte(name))[:8]) }

// create makes something new that is like e, except that a folder is left open to its owner.
func create(root *os.Root, name string, e entry, content []byte) (err error) {
	mode := e.Mode
	switch {
	case e.isLink():
		err = root.Symlink(string(content), name)
	case mode.IsDir():
		mode |= 0o700
		err = root.Mkdir(name, 0o700)
	default:
		var file *os.File
		if file, err = root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			_, err = file.Write(content)
			err = errors.Join(err, file.Sync(), file.Close())
		}
	}
	if err != nil {
		return err
	}
	// Not every user may give a file away. This clears set-id bits, so it comes first.
	if root.Lchown(name, e.Owner, e.Group) != nil {
		mode &^= fs.ModeSetuid
	}
	if e.isLink() {
		return nil
	}
	return root.Chmod(name, mode)
}

// inPlace reports whether the turn wrote through a file that a new one cannot
// stand in for: it would split a hard link, or take over another user's file.
func (r *restorer) inPlace(m *move) bool {
	if !m.from.hasContent() || !m.to.hasContent() || m.from.isLink() || m.to.isLink() || m.from.Inode != m.to.Inode {
		return false
	}
	root, name, err := r.parent(m.Path)
	if err != nil {
		return false
	}
	info, err := root.Lstat(name)
	return err == nil && info.Mode().IsRegular() && (hardLinked(info) || os.Geteuid() > 0 && describe(info, nil).Owner != os.Geteuid())
}

func (r *restorer) overwrite(m *move, now entry, content []byte) error {
	name := filepath.Base(m.Path)
	if now.Sum != m.to.Sum {
		file, err := openSame(r.root, name, os.O_WRONLY, now)
		if err != nil {
			return err
		}
		defer file.Close()
		m.touched = true
		if _, err := file.Write(content); err != nil {
			return err
		} else if err := errors.Join(file.Truncate(int64(len(content))), file.Sync()); err != nil {
			return err
		}
	}
	if r.stat(m.Path).Mode == m.to.Mode {
		return nil
	}
	return r.chmod(m, m.to.Mode)
}

// halfWritten reports whether content is what overwrite leaves when cut short, in either direction.
func (r *restorer) halfWritten(m *move, content []byte) bool {
	from, _ := saved(r.dir, m.from)
	to, _ := saved(r.dir, m.to)
	for i, b := range content {
		if (i >= len(from) || from[i] != b) && (i >= len(to) || to[i] != b) {
			return false
		}
	}
	return len(content) >= min(len(from), len(to))
}
