package undo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"orkas/internal/home"
)

// format is the version of the stored data that this build reads and writes.
const format = 1

// Store keeps the turns of every conversation. It is safe for concurrent use within one process.
type Store struct {
	dir    string
	limits limits
	// opened is a time by which the calls of earlier hosts had ended.
	opened int64

	mu            sync.Mutex
	ready         bool
	conversations map[string]*conversation
	caches        map[string]*sync.Mutex
}

// conversation is locked by whoever reads or writes its turns' folders, their logs aside.
type conversation struct {
	sync.Mutex
	id   string
	open *turn
	// holders is guarded by the store's mu. A conversation with none, and no open turn, is not kept.
	holders int
}

// Open returns the store in dir. Nothing is read or created until it is used.
func Open(dir string) *Store {
	return &Store{dir: dir, limits: defaultLimits(), opened: fileClock(),
		conversations: map[string]*conversation{}, caches: map[string]*sync.Mutex{}}
}

// Latest returns a conversation's last turn with changes that can be undone,
// or failing that its last with uncovered ones, or ErrNothing.
func (s *Store) Latest(ctx context.Context, id string) (Key, error) {
	c, err := s.lock(id)
	if err != nil {
		return Key{}, err
	}
	defer s.unlock(c)
	uncovered, none := Key{}, ErrNothing
	for _, key := range slices.Backward(s.turnsOf(id)) {
		switch r, err := s.sealed(ctx, c, key); {
		case errors.Is(err, ErrNothing):
		case err != nil || len(r.Changes) > 0:
			return key, err
		case none != nil:
			uncovered, none = key, nil
		}
	}
	return uncovered, none
}

// Rest frees what a turn that has stopped short of its end keeps in memory, unless a call is writing. It does not wait.
func (s *Store) Rest(id string) {
	s.ifUnlocked(id, func(c *conversation) {
		if c.open != nil && !c.open.writing() {
			c.leave()
		}
	})
}

// Forget removes a conversation's turns, and the cached copies of the workspaces that it wrote in.
func (s *Store) Forget(id string) error {
	c, err := s.lock(id)
	if err != nil {
		return err
	}
	defer s.unlock(c)
	c.leave()
	caches, _ := os.ReadDir(filepath.Join(s.dir, "caches"))
	for _, entry := range caches {
		cache := filepath.Join(s.dir, "caches", entry.Name())
		if exists(userFile(cache, id)) {
			lock := s.cacheLock(cache)
			lock.Lock()
			err = errors.Join(err, removeCache(cache))
			lock.Unlock()
		}
	}
	for _, key := range s.turnsOf(id) {
		err = errors.Join(err, removeTurn(s.turnDir(key)))
	}
	return err
}

// lock checks the store's format and returns a conversation, locked.
func (s *Store) lock(id string) (*conversation, error) {
	if id == "" || strings.ContainsAny(id, `./\`) {
		return nil, fmt.Errorf("%q is not a conversation's id", id)
	}
	if err := s.checkFormat(); err != nil {
		return nil, err
	}
	c := s.hold(id)
	c.Lock()
	return c, nil
}

func (s *Store) unlock(c *conversation) {
	c.Unlock()
	s.letGo(c)
}

// ifUnlocked passes over a conversation that is in use.
func (s *Store) ifUnlocked(id string, use func(*conversation)) {
	c := s.hold(id)
	defer s.letGo(c)
	if c.TryLock() {
		defer c.Unlock()
		use(c)
	}
}

func (s *Store) hold(id string) *conversation {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conversations[id] == nil {
		s.conversations[id] = &conversation{id: id}
	}
	s.conversations[id].holders++
	return s.conversations[id]
}

func (s *Store) letGo(c *conversation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.holders--; c.holders == 0 && c.open == nil {
		delete(s.conversations, c.id)
	}
}

func (s *Store) cacheLock(dir string) *sync.Mutex {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.caches[dir] == nil {
		s.caches[dir] = new(sync.Mutex)
	}
	return s.caches[dir]
}

func (s *Store) checkFormat() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ready {
		return nil
	}
	text, err := os.ReadFile(filepath.Join(s.dir, "FORMAT"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	} else if found := strings.TrimSpace(string(text)); found != strconv.Itoa(format) {
		return fmt.Errorf("%s is in format %.10q, and this Orkas reads format %d: upgrade Orkas, or delete that folder", s.dir, found, format)
	}
	s.ready = true
	return nil
}

// create makes the store's folder, for its owner alone.
func (s *Store) create() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := filepath.Join(s.dir, "FORMAT")
	if exists(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Join(s.dir, "turns"), 0o700); err != nil {
		return err
	}
	return home.Replace(path, []byte(strconv.Itoa(format)+"\n"))
}

func (s *Store) turnDir(key Key) string {
	return filepath.Join(s.dir, "turns", key.Conversation+"."+strconv.Itoa(key.Turn))
}

func (s *Store) cacheDir(workspace string) string {
	sum := sha256.Sum256([]byte(workspace))
	return filepath.Join(s.dir, "caches", fmt.Sprintf("%x", sum[:16]))
}

func (s *Store) turns() (keys []Key) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, "turns"))
	for _, entry := range entries {
		id, number, _ := strings.Cut(entry.Name(), ".")
		if turn, err := strconv.Atoi(number); err == nil {
			keys = append(keys, Key{id, turn})
		}
	}
	return keys
}

// turnsOf returns a conversation's turns, oldest first.
func (s *Store) turnsOf(id string) []Key {
	keys := slices.DeleteFunc(s.turns(), func(key Key) bool { return key.Conversation != id })
	slices.SortFunc(keys, func(a, b Key) int { return a.Turn - b.Turn })
	return keys
}
