package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// writeLocks keep two agents, of any conversation, from losing each other's
// change to a file. A path's hash picks its lock.
var (
	writeLocks [64]sync.Mutex
	lockSeed   = maphash.MakeSeed()
)

// Open opens a regular file in the workspace for reading.
func (p *Policy) Open(path string) (file *os.File, err error) {
	err = p.inWorkspace(path, func(root *os.Root, name string) error {
		file, _, err = openRegular(root, name, os.O_RDONLY)
		return err
	})
	return file, err
}

// Update gives a file the content that change returns. change is passed the
// present file, or nil if there is none. The new content is on disk, whole,
// when Update returns, and the file keeps its mode, owner, attributes and links.
func (p *Policy) Update(path string, change func(old *os.File) ([]byte, error)) error {
	return p.inWorkspace(path, func(root *os.Root, name string) error {
		lock := &writeLocks[maphash.String(lockSeed, filepath.Join(p.Workspace, name))%uint64(len(writeLocks))]
		lock.Lock()
		defer lock.Unlock()

		old, info, err := openRegular(root, name, os.O_RDWR)
		if err == nil {
			defer old.Close()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		content, err := change(old)
		if err != nil {
			return err
		}
		if old != nil && !replaceable(info) {
			return overwrite(old, content)
		}
		return replace(root, name, old, info, content)
	})
}

// inWorkspace checks path and then acts through os.Root, which keeps to the
// workspace even if a link is swapped in after the check.
func (p *Policy) inWorkspace(path string, act func(root *os.Root, name string) error) error {
	name, err := p.check(path)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(p.Workspace)
	if err != nil {
		return fmt.Errorf("the workspace %s is gone (%s): tell the user", p.Workspace, cause(err).Error())
	}
	defer root.Close()
	if err := act(root, name); err != nil {
		return fmt.Errorf("%s: %w", path, cause(err))
	}
	return nil
}

func openRegular(root *os.Root, name string, flag int) (*os.File, fs.FileInfo, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for its other end.
	file, err := root.OpenFile(name, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("not a regular file: name a file, or look with the bash tool")
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

// replace writes a new file beside the old one, if any, and renames it into place.
func replace(root *os.Root, name string, old *os.File, info fs.FileInfo, content []byte) error {
	dir := filepath.Dir(name)
	if err := root.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	temp := filepath.Join(dir, ".orkas-"+rand.Text())
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		copyAttributes(file, old)
		err = file.Chmod(info.Mode())
	}
	if err == nil {
		err = overwrite(file, content)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
		return err
	}
	// Not every system can sync a folder, and the write itself has succeeded.
	if folder, err := root.Open(dir); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return nil
}

// overwrite writes the end of the content first, so that a full disk is met
// before any of the old bytes have changed.
func overwrite(file *os.File, content []byte) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	shared := min(info.Size(), int64(len(content)))
	if _, err := file.WriteAt(content[shared:], shared); err != nil {
		return errors.Join(err, file.Truncate(info.Size()))
	}
	if _, err := file.WriteAt(content[:shared], 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(content))), file.Sync())
}
