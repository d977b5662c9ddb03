// Package secrets keeps the user's keys: encrypted at rest, and out of every text that leaves Orkas.
package secrets

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"filippo.io/age"
	"github.com/gofrs/flock"

	"orkas/internal/home"
)

// Stored holds each provider's keys, in the order in which they were added.
type Stored map[string][]string

// Store is the keys of a home, in an age file whose identity lies outside it.
type Store struct{ dir string }

// Open returns a home's store, which need not exist.
func Open(dir home.Home) Store { return Store{dir.Keys()} }

func (s Store) file() string { return filepath.Join(s.dir, "keys.age") }

// Load decrypts the keys. With none stored it touches neither keyring nor identity.
func (s Store) Load() (Stored, error) {
	sealed, err := os.ReadFile(s.file())
	if errors.Is(err, fs.ErrNotExist) {
		return Stored{}, nil
	} else if err != nil {
		return nil, err
	}
	keys, err := s.decrypt(sealed)
	if err != nil {
		return nil, fmt.Errorf("the stored keys cannot be read (%w). If that lasts, delete %s and add them again", err, s.dir)
	}
	return keys, nil
}

func (s Store) decrypt(sealed []byte) (keys Stored, err error) {
	identity, err := s.identity()
	if err != nil {
		return nil, err
	}
	plain, err := age.Decrypt(bytes.NewReader(sealed), identity)
	if err != nil {
		return nil, err
	}
	return keys, json.NewDecoder(plain).Decode(&keys)
}

// update stores the keys as change leaves them. A store that cannot be read is left alone.
func (s Store) update(change func(Stored) error) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	keys, err := s.Load()
	if err == nil {
		err = change(keys)
	}
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		return os.Remove(s.file())
	}
	identity, err := s.identity()
	if _, statErr := os.Stat(s.file()); err != nil && errors.Is(statErr, fs.ErrNotExist) {
		identity, err = s.newIdentity()
	}
	if err != nil {
		return err
	}
	var sealed bytes.Buffer
	plain, err := age.Encrypt(&sealed, identity.Recipient())
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(plain).Encode(keys), plain.Close()); err != nil {
		return err
	}
	return home.Replace(s.file(), sealed.Bytes())
}
