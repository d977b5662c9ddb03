// Package secrets keeps the user's keys: encrypted at rest, and out of every text that leaves Orkas.
package secrets

import (
	"orkas/internal/home"
)

// Stored holds each provider's keys, in the order in which they were added.
type Stored map[string][]string

// Store is the secrets of a home, in age files whose identity lies outside it.
type Store struct{ home home.Home }

// Open returns a home's store, which need not exist.
func Open(dir home.Home) Store { return Store{dir} }

func (s Store) dir() string { return s.home.Keys() }

func (s Store) keys() File[Stored] { return File[Stored]{s, "keys"} }

// Load decrypts the providers' keys.
func (s Store) Load() (Stored, error) {
	keys, err := s.keys().Load()
	if keys == nil && err == nil {
		keys = Stored{}
	}
	return keys, err
}

func (s Store) update(change func(Stored) error) error {
	return s.keys().Update(func(keys *Stored) error {
		if *keys == nil {
			*keys = Stored{}
		}
		return change(*keys)
	})
}
