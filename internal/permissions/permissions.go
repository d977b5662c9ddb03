// Package permissions keeps what the user always allows. It is a file of the
// home and no fold of the journal, so that no copy of a conversation can grant anything.
package permissions

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"orkas/events"
	"orkas/internal/home"
)

// Permission allows the lasting concerns with one pattern.
type Permission struct {
	// ID is a short name for Pattern.
	ID       string    `json:"id"`
	Category string    `json:"category"`
	Pattern  string    `json:"pattern"`
	Added    time.Time `json:"added"`
}

// Store is one home's permissions. It is read at each use, so a change holds at once.
type Store struct{ dir home.Home }

// Open reads nothing yet.
func Open(dir home.Home) Store { return Store{dir} }

// List returns them, oldest first.
func (s Store) List() (all []Permission, err error) {
	raw, err := os.ReadFile(s.dir.Permissions())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil && json.Unmarshal(bytes.TrimPrefix(raw, []byte("\uFEFF")), &all) != nil {
		return nil, fmt.Errorf("%s is damaged: delete it, and you will be asked again", s.dir.Permissions())
	}
	return all, err
}

// Has reports whether a pattern is always allowed. A file that cannot be read allows nothing.
func (s Store) Has(pattern string) bool {
	all, _ := s.List()
	return pattern != "" && holds(all, pattern)
}

func holds(all []Permission, pattern string) bool {
	return slices.ContainsFunc(all, func(p Permission) bool { return p.Pattern == pattern })
}

// Add allows these concerns from now on. Only an act of the user may lead here.
func (s Store) Add(concerns ...events.Concern) error {
	if !events.Lasting(concerns) {
		return errors.New("that cannot be allowed always")
	}
	return s.update(func(all []Permission) []Permission {
		for _, c := range concerns {
			if sum := sha256.Sum256([]byte(c.Pattern)); !holds(all, c.Pattern) {
				all = append(all, Permission{hex.EncodeToString(sum[:4]), c.Category, c.Pattern, time.Now().UTC().Truncate(time.Second)})
			}
		}
		return all
	})
}

// Remove takes back the permission with this id.
func (s Store) Remove(id string) error {
	removed, err := s.RemoveIf(func(p Permission) bool { return p.ID == id })
	if err == nil && removed == 0 {
		return fmt.Errorf("there is no permission %q: `orkas permission list` shows what there is", id)
	}
	return err
}

// RemoveIf takes back those that match, and counts them.
func (s Store) RemoveIf(match func(Permission) bool) (removed int, err error) {
	if all, err := s.List(); err != nil || !slices.ContainsFunc(all, match) {
		return 0, err
	}
	err = s.update(func(all []Permission) []Permission {
		left := slices.DeleteFunc(all, match)
		removed = len(all) - len(left)
		return left
	})
	return removed, err
}

func (s Store) update(change func([]Permission) []Permission) error {
	return home.Update(s.dir.Permissions(), s.List, func(all *[]Permission) error {
		*all = change(*all)
		return nil
	})
}
