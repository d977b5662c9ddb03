package home

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Memory holds the user's profile and the agents' notes, and nothing that is this machine's alone.
func (h Home) Memory() string { return h.path("memory") }

// FrozenMemory holds the memory with which a conversation's unfinished turn began.
func (h Home) FrozenMemory(conversation string) string {
	return filepath.Join(h.Cache(), "memory", conversation+".json")
}

// Evolution holds what agents have learnt by reflection, and the record of it.
func (h Home) Evolution() string { return h.path("evolution") }

// Locked runs change while no other goroutine or process does so for that folder of the home.
func (h Home) Locked(folder string, change func() error) error {
	lock := flock.New(folder+".lock", flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if err := errors.Join(h.Create(), lock.Lock()); err != nil {
		return err
	}
	defer lock.Close()
	return change()
}

// Put is Replace for a file whose folder may not exist yet.
func Put(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return Replace(path, content)
}
