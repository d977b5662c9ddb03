package memory

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/memory/scan"
	"orkas/internal/recall"
	"orkas/internal/secrets"
	"orkas/providers"
)

// Store is a home's memory. The host and its clients may use it at once.
type Store struct {
	home home.Home
	// known are the keys that no entry may hold.
	known    secrets.Redactor
	embedder *recall.Embedder
}

// NewStore returns the memory as a terminal with these services reaches it. more are further keys that it knows of.
func NewStore(dir home.Home, services *config.Services, more ...providers.Key) Store {
	return Store{dir, secrets.NewRedactor(append(services.Secrets(), more...)), recall.ChosenEmbedder(services)}
}

// Shelf is one owner's entries, the current ones first and each kind oldest first.
type Shelf struct {
	Owner string `json:"owner"`
	// Used counts the characters of the current entries, which after a sync may be above Limit.
	Used    int     `json:"used"`
	Limit   int     `json:"limit"`
	Entries []Entry `json:"entries"`
}

// Title is how a message speaks of an owner's entries.
func Title(owner string) string {
	if owner == Profile {
		return "the user's profile"
	}
	return "the notes of " + owner
}

func (s Store) folder(owner string, older bool) string {
	if older {
		return filepath.Join(s.home.Memory(), owner, olderFolder)
	}
	return filepath.Join(s.home.Memory(), owner)
}

func (s Store) check(owner, text string) error {
	if text == "" {
		return errors.New("it is empty")
	} else if size := utf8.RuneCountInString(text); size > Limit(owner) {
		return fmt.Errorf("it has %d characters, and all of %s may have %d", size, Title(owner), Limit(owner))
	}
	return scan.Check(text, s.known)
}

// Shelf returns an owner's current entries, and on request the older ones.
func (s Store) Shelf(owner string, withOlder bool) (Shelf, error) {
	entries, err := s.read(owner, false)
	shelf := arrange(owner, entries)
	if withOlder && err == nil {
		entries, err = s.read(owner, true)
		shelf.Entries = append(shelf.Entries, entries...)
	}
	return shelf, err
}

// arrange gives the prompt the newest of the current entries that fit, each text once.
func arrange(owner string, current []Entry) Shelf {
	shelf := Shelf{Owner: owner, Limit: Limit(owner), Entries: append([]Entry{}, current...)}
	seen := map[string]string{}
	for i := range slices.Backward(current) {
		e := &shelf.Entries[i]
		if e.LeftOut = ""; e.Withheld != "" {
			continue
		} else if twin := seen[e.Text]; twin != "" {
			e.LeftOut = "it repeats " + twin
			continue
		}
		seen[e.Text] = e.ID
		if shelf.Used += e.size(); shelf.Used > shelf.Limit || len(seen) > maxCurrent {
			e.LeftOut = noRoom
		}
	}
	return shelf
}

const noRoom = "newer entries fill the limit"

// overflow counts the current entries that there is no room for.
func (s Shelf) overflow() (n int) {
	for _, e := range s.Entries {
		if e.LeftOut == noRoom {
			n++
		}
	}
	return n
}

// Shelves returns the profile, and then the notes of each agent that has had any.
func (s Store) Shelves(withOlder bool) (shelves []Shelf, err error) {
	owners, err := visible(s.home.Memory(), fs.ModeDir)
	if err != nil {
		return nil, err
	}
	for _, owner := range append([]string{Profile}, slices.DeleteFunc(owners, func(name string) bool { return name == Profile })...) {
		shelf, err := s.Shelf(owner, withOlder)
		if err != nil {
			return nil, err
		}
		shelves = append(shelves, shelf)
	}
	return shelves, nil
}

// All returns every entry.
func (s Store) All() (entries []Entry, err error) {
	shelves, err := s.Shelves(true)
	for _, shelf := range shelves {
		entries = append(entries, shelf.Entries...)
	}
	return entries, err
}

// pick returns the entry whose id starts with prefix.
func pick(entries []Entry, prefix string) (found Entry, err error) {
	prefix = strings.ToLower(strings.Trim(prefix, "[] "))
	for _, e := range entries {
		if prefix == "" || !strings.HasPrefix(e.ID, prefix) || e.ID == found.ID {
			continue
		} else if found.ID != "" {
			return found, fmt.Errorf("more than one entry's id starts with %q: give more of it", prefix)
		}
		found = e
	}
	if found.ID == "" {
		return found, fmt.Errorf("there is no entry %q", prefix)
	}
	return found, nil
}
