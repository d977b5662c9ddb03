package evolution

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"orkas/events"
	"orkas/internal/home"
	"orkas/projections"
)

// Change is one reflection's change to one file.
type Change struct {
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Agent string    `json:"agent"`
	// Skill is empty for a change to the competence profile, and Before for a file that was new.
	Skill  string `json:"skill,omitempty"`
	Before string `json:"before"`
	After  string `json:"after"`
	// Reason is the model's own.
	Reason   string               `json:"reason"`
	Evidence []projections.Signal `json:"evidence"`
	// Usage is that of the whole reflection, which may have made other changes too.
	Model    string        `json:"model"`
	Usage    *events.Usage `json:"usage"`
	Reverted time.Time     `json:"reverted,omitzero"`
}

// Summary says what was done.
func (c Change) Summary() string {
	if c.Skill == "" {
		return "updated the competence profile"
	} else if c.Before == "" {
		return "created the skill " + c.Skill
	}
	return "patched the skill " + c.Skill
}

// ShownChange is a change with what people read of it.
type ShownChange struct {
	Change
	Summary string `json:"summary"`
	Diff    string `json:"diff"`
}

// Shown adds the summary and a unified diff.
func (c Change) Shown() ShownChange {
	name := filepath.ToSlash(strings.TrimPrefix(Store{}.target(c.Agent, c.Skill), Store{}.path()))
	from := "a" + name
	if c.Before == "" {
		from = "/dev/null"
	}
	_, hunks, _ := bytes.Cut(diff.Diff(from, []byte(c.Before), "b"+name, []byte(c.After)), []byte("\n"))
	return ShownChange{c, c.Summary(), string(hunks)}
}

// Changes returns every change whose record can be read, newest first, and an error for those that cannot.
func (s Store) Changes() (changes []Change, err error) {
	files, err := names(s.path(changesFolder), false)
	for _, name := range files {
		if change, unread := readJSON[Change](s.path(changesFolder, name)); unread != nil {
			err = errors.Join(err, unread)
		} else if change.ID != "" {
			changes = append(changes, change)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Skill, b.Skill)) })
	return changes, err
}

// Change returns the one whose id starts with prefix.
func (s Store) Change(prefix string) (Change, error) {
	files, err := names(s.path(changesFolder), false)
	if err != nil {
		return Change{}, err
	}
	files = slices.DeleteFunc(files, func(name string) bool { return prefix == "" || !strings.HasPrefix(name, strings.ToLower(prefix)) })
	if len(files) == 0 {
		return Change{}, fmt.Errorf("there is no change %q: `orkas evolution list` shows them", prefix)
	} else if len(files) > 1 {
		return Change{}, fmt.Errorf("more than one change's id starts with %q: give more of it", prefix)
	}
	return readJSON[Change](s.path(changesFolder, files[0]))
}

func (s Store) record(c Change) error {
	return home.Put(s.path(changesFolder, c.ID+".json"), []byte(encode(c)))
}

// commit writes the record first, so that no crash leaves a change that cannot be reverted.
func (s Store) commit(c Change) error {
	return s.Home.Locked(s.Home.Evolution(), func() error {
		path := s.target(c.Agent, c.Skill)
		if now, err := readText(path); err != nil || now != c.Before {
			return cmp.Or(err, fmt.Errorf("%s changed during the reflection", path))
		} else if err := s.record(c); err != nil {
			return err
		}
		return home.Put(path, []byte(c.After))
	})
}

// Revert puts a file back as it was before a change, unless it has changed again since.
func (s Store) Revert(id string) (c Change, err error) {
	err = s.Home.Locked(s.Home.Evolution(), func() (err error) {
		if c, err = s.Change(id); err != nil {
			return err
		} else if !c.Reverted.IsZero() {
			return fmt.Errorf("%s has been reverted already", c.ID)
		}
		path := s.target(c.Agent, c.Skill)
		now, err := readText(path)
		switch {
		case err != nil, now == c.Before:
		case now != c.After:
			err = s.overtaken(c)
		case c.Before != "":
			err = home.Replace(path, []byte(c.Before))
		default:
			err = os.Remove(path)
			_ = os.Remove(filepath.Dir(path)) // it stays if it holds more
		}
		if err != nil {
			return err
		}
		c.Reverted = events.Now()
		return s.record(c)
	})
	return c, err
}

func (s Store) overtaken(c Change) error {
	changes, _ := s.Changes() // they only make the message better
	for _, later := range changes {
		if later.Agent == c.Agent && later.Skill == c.Skill && later.Reverted.IsZero() && later.Time.After(c.Time) {
			return fmt.Errorf("a later change builds on it: revert %s first", later.ID)
		}
	}
	return fmt.Errorf("%s has been edited since, and is left as it is: change it by hand", s.target(c.Agent, c.Skill))
}

// Forget drops a conversation's efforts, and what the evidence of changes quotes from it.
func (s Store) Forget(conversation string) error {
	if _, err := os.Stat(s.Home.Evolution()); err != nil {
		return nil
	}
	return s.Home.Locked(s.Home.Evolution(), func() error {
		err := os.RemoveAll(s.effortsFile(conversation))
		changes, _ := s.Changes() // a damaged record must not keep a conversation from being deleted
		for _, c := range changes {
			quoted := false
			for i, signal := range c.Evidence {
				if signal.Conversation == conversation {
					c.Evidence[i].Detail, quoted = "(the conversation was deleted)", true
				}
			}
			if quoted {
				err = errors.Join(err, s.record(c))
			}
		}
		return err
	})
}
