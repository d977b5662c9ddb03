package undo

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// record is a sealed turn. Its content is in the turn's own pack.
type record struct {
	Workspace string
	// Changes are in order of path, so a folder comes before what it holds.
	Changes []change
	Gaps    []Gap
	Undone  bool
}

type change struct {
	Path          string
	Before, After entry
	Doubtful      bool
	// Undone means that Undo put it back, and Moving that Undo or Redo may have been cut short at it.
	Undone, Moving bool
}

// sealed returns the record of a turn that changed something, sealing the turn if need be.
func (s *Store) sealed(ctx context.Context, c *conversation, key Key) (*record, error) {
	if c.open != nil && c.open.key == key && c.open.writing() {
		return nil, ErrRunning
	}
	r, err := s.seal(ctx, c, key, nil)
	if err == nil && len(r.Changes)+len(r.Gaps) == 0 {
		err = ErrNothing
	}
	return r, err
}

// readRecord returns an empty record for a turn that has none.
func readRecord(dir string) (*record, error) {
	r := new(record)
	if err := load(filepath.Join(dir, changesFile), r); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return r, nil
}

// extend adds the changes of a turn that went on after it was sealed.
func (r *record) extend(changes []change, gaps []Gap) {
	byPath := map[string]change{}
	for _, c := range r.Changes {
		byPath[c.Path] = c
	}
	for _, c := range changes {
		if old, ok := byPath[c.Path]; ok && old.After.same(c.Before) {
			c.Before, c.Doubtful = old.Before, c.Doubtful || old.Doubtful
		} else if ok && !old.Before.same(c.Before) {
			c.Doubtful = true
		}
		if byPath[c.Path] = c; c.Before.same(c.After) {
			delete(byPath, c.Path)
		}
	}
	r.Changes, r.Undone = nil, r.Undone && len(changes) == 0
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		r.Changes = append(r.Changes, byPath[path])
	}
	reasons := map[string]string{}
	for _, gap := range slices.Concat(r.Gaps, gaps) {
		reasons[gap.Path] = gap.Reason
	}
	r.Gaps = nil
	for _, path := range slices.Sorted(maps.Keys(reasons)) {
		r.Gaps = append(r.Gaps, Gap{path, reasons[path]})
	}
}

func (r *record) summary() Changes {
	changes := Changes{Workspace: r.Workspace, Uncovered: r.Gaps, Undone: r.Undone}
	for _, c := range r.Changes {
		kind := Modified
		if !c.Before.Exists {
			kind = Added
		} else if !c.After.Exists {
			kind = Deleted
		}
		changes.Files = append(changes.Files, Change{c.label(r.Workspace), kind, c.Doubtful})
	}
	return changes
}

// name is a path as Change gives it, without a folder's last slash.
func name(workspace, path string) string {
	if relative, inside := below(workspace, path); inside {
		path = relative
	}
	return filepath.ToSlash(path)
}

func (c change) label(workspace string) string {
	if c.After.Mode.IsDir() || !c.After.Exists && c.Before.Mode.IsDir() {
		return name(workspace, c.Path) + "/"
	}
	return name(workspace, c.Path)
}
