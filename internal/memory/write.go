package memory

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"orkas/events"
	"orkas/internal/memory/scan"
)

// FullError refuses a write for which there is no room.
type FullError struct {
	Shelf Shelf
	// Needed is how many characters the shelf would have had.
	Needed int
}

func (e *FullError) Error() string {
	if e.Needed <= e.Shelf.Limit {
		return fmt.Sprintf("there is no room in %s for more than %d entries", Title(e.Shelf.Owner), maxCurrent)
	}
	return fmt.Sprintf("there is no room in %s, which would have %d characters of %d", Title(e.Shelf.Owner), e.Needed, e.Shelf.Limit)
}

// admit checks that e may join the shelf in place of the entries that leave. What makes an overfull shelf smaller may.
func (s Shelf) admit(e Entry, leaving ...Entry) error {
	staying := slices.DeleteFunc(slices.Clone(s.Entries), func(each Entry) bool {
		return slices.ContainsFunc(leaving, func(gone Entry) bool { return gone.path == each.path })
	})
	if after := arrange(s.Owner, append(staying, e)); after.overflow() > 0 && after.Used >= s.Used {
		return &FullError{s, after.Used}
	}
	return nil
}

func refused(err error) error {
	return fmt.Errorf("not saved, because %w: reword it as a short, plain fact", err)
}

// Add writes an entry, and makes the ones that it replaces older. A text that is there already is not written again.
func (s Store) Add(owner, text string, source Source, replaces ...string) (e Entry, err error) {
	e = Entry{ID: events.NewID(), Owner: owner, record: record{Text: scan.Tidy(text), Source: source, Written: events.Now()}}
	e.path = filepath.Join(s.folder(owner, false), e.ID+".json")
	if err := s.check(owner, e.Text); err != nil {
		return e, refused(err)
	}
	err = s.retiring(owner, replaces, func(shelf Shelf, leaving []Entry) ([]Entry, error) {
		if i := slices.IndexFunc(shelf.Entries, func(each Entry) bool { return each.Text == e.Text && each.inPrompt() }); i >= 0 {
			e = shelf.Entries[i]
			return slices.DeleteFunc(leaving, func(each Entry) bool { return each.path == e.path }), nil
		} else if err := shelf.admit(e, leaving...); err != nil {
			return nil, err
		}
		return leaving, e.save()
	})
	return e, err
}

// Retire makes some of an owner's current entries older.
func (s Store) Retire(owner string, ids ...string) error {
	return s.retiring(owner, ids, func(_ Shelf, leaving []Entry) ([]Entry, error) { return leaving, nil })
}

// retiring finds the entries that ids name and their twins, and moves those that first returns. A crash between the two loses nothing.
func (s Store) retiring(owner string, ids []string, first func(Shelf, []Entry) ([]Entry, error)) error {
	return s.home.Locked(s.home.Memory(), func() error {
		shelf, err := s.Shelf(owner, false)
		if err != nil {
			return err
		}
		texts := map[string]bool{}
		for _, id := range ids {
			e, err := pick(shelf.Entries, id)
			if err != nil {
				return fmt.Errorf("%w among the current ones of %s", err, Title(owner))
			}
			texts[e.Text] = true
		}
		leaving := slices.DeleteFunc(slices.Clone(shelf.Entries), func(e Entry) bool { return !texts[e.Text] })
		if err := s.roomForOlder(owner, len(leaving)); err != nil {
			return err
		}
		leaving, err = first(shelf, leaving)
		for _, e := range leaving {
			if err == nil {
				err = s.move(e, true)
			}
		}
		return err
	})
}

func (s Store) roomForOlder(owner string, more int) error {
	if more == 0 {
		return nil
	} else if older, _ := visible(s.folder(owner, true), 0); len(older)+more > maxOlder {
		return fmt.Errorf("no more than %d older entries of %s are kept: the user can delete some with `orkas memory remove`", maxOlder, Title(owner))
	}
	return nil
}

// move never replaces a file: after a sync both folders may have one of that name.
func (s Store) move(e Entry, older bool) error {
	dir := s.folder(e.Owner, older)
	target := filepath.Join(dir, e.ID+".json")
	if _, err := os.Lstat(target); err == nil {
		target = filepath.Join(dir, events.NewID()+".json")
	}
	return errors.Join(os.MkdirAll(dir, 0o700), os.Rename(e.path, target))
}

// change runs one of the user's changes on the entry that id names, which it gives with its owner's current entries.
func (s Store) change(id string, do func(Entry, Shelf) error) error {
	return s.home.Locked(s.home.Memory(), func() error {
		all, err := s.All()
		if err != nil {
			return err
		}
		e, err := pick(all, id)
		if err != nil {
			return fmt.Errorf("%w: `orkas memory list --all` shows them", err)
		}
		return do(e, arrange(e.Owner, slices.DeleteFunc(all, func(other Entry) bool { return other.Owner != e.Owner || other.Older })))
	})
}

// Edit gives an entry the user's own text.
func (s Store) Edit(id, text string) error {
	return s.change(id, func(e Entry, shelf Shelf) error {
		e.Text, e.Edited, e.Withheld = scan.Tidy(text), events.Now(), ""
		if err := s.check(e.Owner, e.Text); err != nil {
			return refused(err)
		} else if err := shelf.admit(e, e); err != nil && !e.Older {
			return err
		}
		return e.save()
	})
}

// SetOlder takes an entry out of the prompt, or brings it back.
func (s Store) SetOlder(id string, older bool) error {
	return s.change(id, func(e Entry, shelf Shelf) error {
		if e.Older == older {
			return nil
		} else if err := shelf.admit(e); err != nil && !older {
			return err
		} else if err := s.roomForOlder(e.Owner, 1); err != nil && older {
			return err
		}
		return s.move(e, older)
	})
}

// Delete removes an entry for good. Only the user does that.
func (s Store) Delete(id string) error {
	return s.change(id, func(e Entry, _ Shelf) error { return os.Remove(e.path) })
}
