package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/home"
)

// carryAttachments gives a fork the dropped files that its events name, and has the events name its own.
func (h *Host) carryAttachments(copied []events.Sealed, fork string) error {
	for i, sealed := range copied {
		from, to := h.Home.Attachments(sealed.Event.Conversation)+string(filepath.Separator), h.Home.Attachments(fork)+string(filepath.Separator)
		e := *sealed.Event
		if err := e.Unseal(func(_, _ string) ([]byte, error) { return sealed.Blob, nil }); err != nil {
			return err
		}
		for _, path := range e.Data.Attachments {
			if name, dropped := home.Dropped(path); dropped {
				if err := shareUpload(from+name, to+name); err != nil {
					return fmt.Errorf("copy the attachment %s: %w", filepath.Base(path), err)
				}
			}
		}
		if !repoint(&e.Data, from, to) {
			continue
		}
		e.Blob = ""
		var err error
		if copied[i], err = events.Seal(e); err != nil {
			return err
		}
	}
	return nil
}

// repoint changes a folder wherever a model would take a path from. Reasoning may be signed, and stays.
func repoint(data *events.Data, from, to string) (changed bool) {
	change := func(text *string) {
		if strings.Contains(*text, from) {
			*text, changed = strings.ReplaceAll(*text, from, to), true
		}
	}
	data.Attachments, data.Calls = slices.Clone(data.Attachments), slices.Clone(data.Calls)
	change(&data.Text)
	change(&data.Arguments)
	for i := range data.Attachments {
		change(&data.Attachments[i])
	}
	for i := range data.Calls {
		change(&data.Calls[i].Arguments)
	}
	return changed
}

// shareUpload links a file, which has a folder to itself, or copies it on a disk that has no links. One that has gone is left out.
func shareUpload(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	err := os.Link(from, to)
	if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
		err = os.CopyFS(filepath.Dir(to), os.DirFS(filepath.Dir(from)))
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
