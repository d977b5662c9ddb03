package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// writeLocks keep two agents, of any conversation, from losing each other's
// change to a file. A path's hash picks its lock. A file that is written in
// place may have other names, and takes inPlaceLock too.
var (
	writeLocks  [64]sync.Mutex
	inPlaceLock sync.Mutex
	lockSeed    = maphash.MakeSeed()
)

// Open opens a regular file for reading. The caller asks Guard first.
func (p *Policy) Open(path string) (*os.File, error) {
	resolved, err := p.resolveFile(path)
	if err != nil {
		return nil, err
	}
	file, _, err := p.rules.Load().openFile(resolved, os.O_RDONLY)
	return file, about(path, err)
}

// OpenFolder opens a folder and returns its real path. What lies in it may still
// be Hidden, and the root follows links that stay inside it.
func (p *Policy) OpenFolder(path string) (root *os.Root, absolute string, err error) {
	if absolute, err = p.Resolve(path); err != nil {
		return nil, "", err
	}
	if info, err := os.Stat(absolute); err == nil && !info.IsDir() {
		return nil, "", about(path, syscall.ENOTDIR)
	}
	root, err = p.rules.Load().openFolder(absolute, false)
	return root, absolute, about(path, err)
}

// Update gives a file the content that change returns. change is passed the
// present file, or nil if there is none. The new content is on disk, whole,
// when Update returns, and the file keeps its mode, owner, attributes and links.
// A write that Guard objects to is refused unless the user has consented.
func (p *Policy) Update(path string, consented bool, change func(old *os.File) ([]byte, error)) error {
	resolved, err := p.resolveFile(path)
	if err != nil {
		return err
	}
	rs := p.rules.Load()
	if rs.at(resolved).Reach != writable {
		return fmt.Errorf("%s is read-only to agents: write a copy inside %s", path, p.Workspace)
	}
	reason := p.guard(resolved, true)
	if reason != "" && !consented {
		return fmt.Errorf("writing %s needs the user's consent: %s", path, reason)
	}
	return about(path, rs.update(resolved, func(old *os.File) ([]byte, error) {
		content, err := change(old)
		if err == nil && reason != "" {
			p.consented.Store(resolved, maphash.Bytes(lockSeed, content))
		}
		return content, err
	}))
}

func (p *Policy) resolveFile(path string) (string, error) {
	if path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return "", fmt.Errorf("%s names a folder: name a file, or use the bash tool", path)
	}
	return p.Resolve(path)
}

func about(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, cause(err))
}

func (rs rules) update(path string, change func(old *os.File) ([]byte, error)) error {
	lock := &writeLocks[maphash.String(lockSeed, strings.ToLower(path))%uint64(len(writeLocks))]
	lock.Lock()
	defer lock.Unlock()

	old, info, err := rs.openFile(path, os.O_RDWR)
	if err == nil {
		defer old.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	inPlace := old != nil && !replaceable(info)
	if inPlace {
		inPlaceLock.Lock()
		defer inPlaceLock.Unlock()
	}
	content, err := change(old)
	if err != nil {
		return err
	}
	if inPlace {
		return overwrite(old, content)
	}
	folder, err := rs.openFolder(filepath.Dir(path), true)
	if err != nil {
		return err
	}
	defer folder.Close()
	return replace(folder, filepath.Base(path), old, info, content)
}

// openFile opens the regular file at a real path, and nothing that a link leads to.
func (rs rules) openFile(path string, flag int) (*os.File, fs.FileInfo, error) {
	folder, err := rs.openFolder(filepath.Dir(path), false)
	if err != nil {
		return nil, nil, err
	}
	defer folder.Close()
	// An ordinary save between the look and the open is a swap too, so try again.
	for range 20 {
		want, err := folder.Lstat(filepath.Base(path))
		if err != nil {
			return nil, nil, err
		}
		if !want.Mode().IsRegular() {
			return nil, nil, errors.New("not a regular file: name a file, or look with the bash tool")
		}
		// Without O_NONBLOCK, opening a named pipe would wait for its other end.
		file, err := folder.OpenFile(filepath.Base(path), flag|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, nil, err
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && os.SameFile(info, want) {
			return file, info, nil
		}
		_ = file.Close()
	}
	return nil, nil, errSwapped
}

// replace writes a new file beside the old one, if any, and renames it into place.
func replace(root *os.Root, name string, old *os.File, info fs.FileInfo, content []byte) error {
	temp := ".orkas-" + rand.Text()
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
	if folder, err := root.Open("."); err == nil {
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
