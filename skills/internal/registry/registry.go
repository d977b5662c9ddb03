// Package registry keeps a list in a JSON file, whose entries own folders beside it. An entry's
// folder is never changed: a new one is filled, and counts from the moment that the list names it.
package registry

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"orkas/internal/home"
)

const format = 1

// Place is the part of an entry that this package knows.
type Place struct {
	Name   string `json:"name"`
	Folder string `json:"folder"`
	// Previous is kept for a turn that began before the last change.
	Previous string `json:"previous,omitempty"`
}

func (p Place) place() Place { return p }

// Entry is a struct that embeds Place.
type Entry interface{ place() Place }

// Registry is the folder of a list. Kind is what an entry is called, and Lister the command that shows them.
type Registry[E Entry] struct {
	Dir, Kind, Lister string
}

type stored[E Entry] struct {
	Format  int `json:"format"`
	Entries []E `json:"entries"`
}

func (r Registry[E]) path() string { return filepath.Join(r.Dir, "registry.json") }

// List returns the entries, oldest first.
func (r Registry[E]) List() ([]E, error) {
	var file stored[E]
	text, err := os.ReadFile(r.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(text, &file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read (%w): restore it, or delete it and add each %s again", r.path(), err, r.Kind)
	} else if file.Format > format {
		return nil, fmt.Errorf("%s was written by a newer Orkas: upgrade this one", r.path())
	}
	return file.Entries, nil
}

// Missing is the error for a name that no entry has.
func (r Registry[E]) Missing(name string) error {
	return fmt.Errorf("there is no %s named %q: `%s` shows them", r.Kind, name, r.Lister)
}

// Fresh makes an empty folder for an entry's next version. Only a function given to Change may call it.
func (r Registry[E]) Fresh(old Place) (next Place, dir string, err error) {
	next = Place{Name: old.Name, Folder: old.Name + "-" + strings.ToLower(rand.Text()[:8]), Previous: old.Folder}
	dir = filepath.Join(r.Dir, next.Folder)
	return next, dir, os.Mkdir(dir, 0o700)
}

// Change gives change the entry with that name or nil, and all the entries, and stores what it returns in that one's place; nil removes it.
// One change runs at a time. Whether it fails or not, the folders that the list then does not name are deleted.
func (r Registry[E]) Change(ctx context.Context, name string, change func(old *E, all []E) (*E, error)) error {
	if err := os.MkdirAll(r.Dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(r.Dir, "registry.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("another change to a %s is under way: %w", r.Kind, err)
	}
	defer lock.Close()
	entries, err := r.List()
	if err != nil {
		return err
	}
	defer r.sweep()
	var old *E
	at := slices.IndexFunc(entries, func(e E) bool { return e.place().Name == name })
	if at >= 0 {
		old = &entries[at]
	}
	switch next, err := change(old, entries); {
	case err != nil:
		return err
	case next != nil && old == nil:
		entries = append(entries, *next)
	case next != nil:
		*old = *next
	case old != nil:
		entries = slices.Delete(entries, at, at+1)
	}
	text, err := json.MarshalIndent(stored[E]{format, entries}, "", "  ")
	if err != nil {
		return err
	}
	return home.Replace(r.path(), text)
}

// Remove takes an entry out, with its folders.
func (r Registry[E]) Remove(ctx context.Context, name string) error {
	return r.Change(ctx, name, func(old *E, _ []E) (*E, error) {
		if old == nil {
			return nil, r.Missing(name)
		}
		return nil, nil
	})
}

func (r Registry[E]) sweep() {
	entries, err := r.List()
	if err != nil {
		return
	}
	folders, _ := os.ReadDir(r.Dir)
	for _, folder := range folders {
		named := func(e E) bool { return e.place().Folder == folder.Name() || e.place().Previous == folder.Name() }
		if folder.IsDir() && !slices.ContainsFunc(entries, named) {
			_ = os.RemoveAll(filepath.Join(r.Dir, folder.Name())) // the next change tries again
		}
	}
}
