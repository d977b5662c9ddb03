package home

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Update stores at path, as JSON, what load returns and change has changed. Other processes that update it wait meanwhile.
func Update[Value any](path string, load func() (Value, error), change func(*Value) error) error {
	lock := flock.New(path + ".lock")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), lock.Lock()); err != nil {
		return err
	}
	defer lock.Close()
	value, err := load()
	if err == nil {
		err = change(&value)
	}
	if err != nil {
		return err
	}
	raw, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Replace(path, raw)
}

// Locked runs change while no other goroutine or process does so for that folder of the home.
func (h Home) Locked(folder string, change func() error) error {
	lock := flock.New(folder+".lock", flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if err := errors.Join(h.Create(), lock.Lock()); err != nil {
		return err
	}
	defer lock.Close()
	return change()
}
