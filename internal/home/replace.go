package home

import (
	"errors"
	"os"
	"path/filepath"
)

// Replace gives a private file new content, durably and whole or not at all.
func Replace(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil { // not every system can sync a folder
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}
