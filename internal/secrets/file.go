package secrets

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"filippo.io/age"

	"orkas/internal/home"
)

// File is one value in a store, as encrypted JSON.
type File[Value any] struct {
	Store Store
	Name  string
}

// Path is where it is kept, if it has been set.
func (f File[Value]) Path() string { return filepath.Join(f.Store.dir(), f.Name+".age") }

// Load decrypts the value. With none stored it returns the zero one, and touches neither keyring nor identity.
func (f File[Value]) Load() (value Value, err error) {
	sealed, err := os.ReadFile(f.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	} else if err != nil {
		return value, err
	}
	if err := f.decrypt(sealed, &value); err != nil {
		return value, fmt.Errorf("the stored %s cannot be read (%w). If that lasts, delete %s and add them again", f.Name, err, f.Store.dir())
	}
	return value, nil
}

func (f File[Value]) decrypt(sealed []byte, value *Value) error {
	identity, err := f.Store.identity()
	if err != nil {
		return err
	}
	plain, err := age.Decrypt(bytes.NewReader(sealed), identity)
	if err != nil {
		return err
	}
	return json.NewDecoder(plain).Decode(value)
}

// Update stores the value as change leaves it, and removes the file for an empty one.
// A file that cannot be read is left alone. The whole store is locked meanwhile.
func (f File[Value]) Update(change func(*Value) error) error {
	return f.Store.home.Locked(f.Store.dir(), func() error {
		value, err := f.Load()
		if err == nil {
			err = change(&value)
		}
		if err != nil {
			return err
		}
		return f.save(value)
	})
}

func (f File[Value]) save(value Value) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return err
	} else if slices.Contains([]string{"null", "{}", "[]"}, string(raw)) {
		return os.RemoveAll(f.Path())
	} else if err := os.MkdirAll(f.Store.dir(), 0o700); err != nil {
		return err
	}
	identity, err := f.Store.identity()
	if err != nil && !f.Store.inUse() {
		identity, err = f.Store.newIdentity()
	}
	if err != nil {
		return err
	}
	var sealed bytes.Buffer
	plain, err := age.Encrypt(&sealed, identity.Recipient())
	if err != nil {
		return err
	}
	_, err = plain.Write(raw)
	if err := errors.Join(err, plain.Close()); err != nil {
		return err
	}
	return home.Replace(f.Path(), sealed.Bytes())
}

// inUse reports whether anything has been encrypted to the store's identity.
func (s Store) inUse() bool {
	entries, err := os.ReadDir(s.dir())
	return err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) == ".age" })
}
