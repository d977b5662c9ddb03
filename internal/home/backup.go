package home

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// syncsAtOnce share their wait for the disk.
const syncsAtOnce = 64

// notBackedUp is what a host makes again by itself. The journal is copied by its owner.
var notBackedUp = []string{"journal", "scratch", "cache", "undo/caches", "secret", "host.sock", "host.lock", "start.lock", "host.log", "host.log.old"}

// Backup makes the new folder to a home of its own, whole or not at all. The journal comes
// first, because the files that an event names are written before it.
func (h Home) Backup(to string, copyJournal func(dir string) error) error {
	self, err := filepath.EvalSymlinks(string(h))
	if err != nil {
		return err
	}
	parent, err := filepath.EvalSymlinks(filepath.Dir(to))
	if err != nil {
		return fmt.Errorf("the folder %s cannot be opened: create it, or choose another place", filepath.Dir(to))
	} else if relative, err := filepath.Rel(self, parent); err == nil && filepath.IsLocal(relative) {
		return fmt.Errorf("%s is inside Orkas's home: choose a place outside it", to)
	} else if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s exists already: name a new folder", to)
	}
	partial, err := os.MkdirTemp(parent, filepath.Base(to)+".partial")
	if err != nil {
		return err
	}
	if err = copyJournal(Home(partial).Journal()); err == nil {
		var syncs errgroup.Group
		syncs.SetLimit(syncsAtOnce)
		err = errors.Join(copyFolder(self, partial, "", &syncs), syncs.Wait())
	}
	if err == nil {
		err = Home(partial).holdSync()
	}
	if err == nil {
		err = os.Rename(partial, to)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("no backup was made: %w", err), os.RemoveAll(partial))
	}
	syncFolder(parent)
	return nil
}

// copyFolder copies in order of name, and leaves making the copies durable to syncs.
func copyFolder(from, to, name string, syncs *errgroup.Group) error {
	entries, err := os.ReadDir(filepath.Join(from, name))
	if err == nil {
		err = os.MkdirAll(filepath.Join(to, name), 0o700)
	}
	if err != nil {
		return err
	}
	defer syncs.Go(func() error { syncFolder(filepath.Join(to, name)); return nil })
	for _, entry := range entries {
		name := filepath.Join(name, entry.Name())
		switch source, target := filepath.Join(from, name), filepath.Join(to, name); {
		case slices.Contains(notBackedUp, filepath.ToSlash(name)) || unsealedTurn(from, name):
		case entry.IsDir():
			err = copyFolder(from, to, name, syncs)
		case entry.Type().IsRegular():
			err = copyFile(source, target, syncs)
		case entry.Type() == fs.ModeSymlink:
			var link string
			if link, err = os.Readlink(source); err == nil {
				err = os.Symlink(link, target)
			}
		}
		if _, gone := os.Lstat(filepath.Join(from, name)); err != nil && !errors.Is(gone, fs.ErrNotExist) {
			return err
		}
		err = nil
	}
	return nil
}

// unsealedTurn reports whether name is undo's record of a turn under way, whose files do not agree until it ends.
func unsealedTurn(root, name string) bool {
	if filepath.ToSlash(filepath.Dir(name)) != "undo/turns" {
		return false
	}
	_, err := os.Stat(filepath.Join(root, name, "changes"))
	return err != nil
}

func copyFile(from, to string, syncs *errgroup.Group) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	syncs.Go(func() error { return errors.Join(target.Sync(), target.Close()) })
	return err
}
