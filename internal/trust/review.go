package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"orkas/internal/bundle"
	"orkas/internal/home"
)

// Review is what the user is asked to trust.
type Review struct {
	Workspace string `json:"workspace"`
	State     State  `json:"state"`
	// Digest names this very content, for Trust.
	Digest  string   `json:"digest,omitempty"`
	Files   []File   `json:"files"`
	LeftOut []string `json:"left_out,omitempty"`
	// MCP is the text of MCPFile, whose commands would run outside the sandbox.
	MCP string `json:"mcp,omitempty"`
}

// File is one file of a review. Change is "new", "changed" or "removed" since the workspace was last trusted.
type File struct {
	bundle.File
	Change string `json:"change,omitempty"`
}

// Review reads what there is to trust.
func (w Workspace) Review() (Review, error) {
	review := Review{Workspace: w.Path, State: Empty, Files: []File{}}
	files, err := w.list(w.tops())
	if err != nil {
		return review, err
	} else if review.LeftOut = files.LeftOut; len(files.Files) == 0 {
		return review, nil
	}
	// What is shown comes from the bytes that were digested.
	dir, digest, err := w.stage(files)
	defer os.RemoveAll(dir)
	if err != nil {
		return review, err
	}
	mcp, _ := os.ReadFile(filepath.Join(dir, MCPFile))
	mcp, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), mcp) // as it is read when it is loaded
	review.State, review.Digest, review.MCP = Untrusted, digest, string(mcp)
	for _, file := range files.Files {
		review.Files = append(review.Files, File{File: file})
	}
	if trusted := w.trusted(); trusted == digest {
		review.State = Trusted
	} else if trusted != "" {
		review.State = Changed
		err = review.compare(w.copyOf(trusted))
	}
	return review, err
}

func (r *Review) compare(trusted string) error {
	before, err := bundle.List(trusted, ".")
	if err == nil {
		_, err = before.Read("")
	}
	gone := map[string]bundle.File{}
	for _, file := range before.Files {
		gone[file.Path] = file
	}
	for i, file := range r.Files {
		if old, was := gone[file.Path]; !was {
			r.Files[i].Change = "new"
		} else if old.Digest != file.Digest || old.Executable != file.Executable {
			r.Files[i].Change = "changed"
		}
		delete(gone, file.Path)
	}
	for _, file := range before.Files {
		if _, removed := gone[file.Path]; removed {
			r.Files = append(r.Files, File{file, "removed"})
		}
	}
	return err
}

func (w Workspace) stage(files *bundle.Bundle) (dir, digest string, err error) {
	if err = os.MkdirAll(w.Home.Trust(), 0o700); err == nil {
		dir, err = os.MkdirTemp(w.Home.Trust(), ".new")
	}
	if err == nil {
		digest, err = files.Read(dir)
	}
	return dir, digest, err
}

// Trust records the user's consent to the content that a Review had, and refuses if that is no longer what there is.
func (w Workspace) Trust(digest string) error {
	tops, began := w.tops(), time.Now()
	files, err := w.list(tops)
	if err != nil {
		return err
	} else if len(files.Files) == 0 {
		return fmt.Errorf("%s has no skills, agents or %s of its own to trust", w.Path, MCPFile)
	} else if name := files.From(string(w.Home)); name != "" {
		return fmt.Errorf("%s leads into Orkas's home, which agents must not read: remove that link", name)
	}
	dir, found, err := w.stage(files)
	defer os.RemoveAll(dir)
	if err != nil {
		return err
	} else if found != digest {
		return errors.New("the files have changed since they were shown: look at them again")
	}
	before := w.trusted()
	if err := os.MkdirAll(w.store(), 0o700); err != nil {
		return err
	} else if err := os.Rename(dir, w.copyOf(digest)); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	text, _ := json.Marshal(record{w.Path, digest}) // strings always encode
	if err := home.Replace(w.recordPath(), text); err != nil {
		return err
	}
	w.remember(digest, tops, files, began)
	// A turn that is under way may still be using the copy before this one.
	copies, _ := os.ReadDir(w.store())
	for _, entry := range copies {
		if path := filepath.Join(w.store(), entry.Name()); entry.IsDir() && path != w.copyOf(digest) && path != w.copyOf(before) {
			err = errors.Join(err, os.RemoveAll(path), os.RemoveAll(w.stampsPath(entry.Name())))
		}
	}
	return err
}

// Revoke forgets that the workspace was trusted.
func (w Workspace) Revoke() error { return os.RemoveAll(w.store()) }
