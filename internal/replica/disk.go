package replica

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// These reach a slashed name inside a folder, and follow no link out of it.

var errNotPlain = errors.New("it is a link or a special file here")

// inspect describes a plain file. A folder in its place, a file in place of its folder, or another spelling, means that it does not exist.
func inspect(root *os.Root, name string) (fs.FileInfo, error) {
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, syscall.ENOTDIR) || err == nil && (info.IsDir() || misspelt(root.FS(), name) != ""):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errNotPlain
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	}
	return info, nil
}

func readFile(folder, name string) ([]byte, fs.FileInfo, error) {
	root, err := os.OpenRoot(folder)
	if err != nil && exists(folder) {
		return nil, nil, fmt.Errorf("%s cannot be opened", folder) // a link to a disk that is away deletes nothing
	} else if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	info, err := inspect(root, name)
	if err != nil {
		return nil, nil, err
	}
	content, err := root.ReadFile(name)
	return content, info, err
}

// incoming is a file's name until it is whole. A folder has just the one, so what a crash
// leaves of it goes when the record that was cut short is taken in again.
const incoming = ".orkas-incoming"

// writeFile is durable, and whole or not at all.
func writeFile(folder, name string, content []byte, executable bool) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if taken := misspelt(root.FS(), name); taken != "" {
		return fmt.Errorf("this disk cannot tell %s from a name here that differs only in case: rename the one here", taken)
	} else if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	temporary, mode := path.Join(path.Dir(name), incoming), fs.FileMode(0o600)
	if executable {
		mode = 0o700
	}
	_ = root.Remove(temporary) // creating it reports why not
	file, err := root.OpenFile(temporary, os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, root.Remove(temporary))
	}
	if dir, err := root.Open(path.Dir(name)); err == nil { // not every system can sync a folder
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

// removeFile removes the folders that it leaves empty too.
func removeFile(folder, name string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Remove(name); err != nil {
		return err
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() || root.Remove(dir) != nil {
			break
		}
	}
	return nil
}
