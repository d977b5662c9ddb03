package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Seal ends the turn: it compares the files with the snapshot and saves both
// sides of each change. Sealing again gives the same changes, and a turn that never wrote has none.
func (r *Recorder) Seal(ctx context.Context) (Changes, error) {
	c, err := r.store.lock(r.key.Conversation)
	if err != nil {
		return Changes{}, err
	}
	wrote := exists(filepath.Join(r.store.turnDir(r.key), snapshotFile))
	sealed, err := r.store.seal(ctx, c, r.key, &r.options)
	r.store.unlock(c)
	if wrote {
		r.store.prune()
	}
	if err != nil {
		return Changes{}, err
	}
	return sealed.summary(), nil
}

// seal returns a turn's record, after adding to it what the turn has done if it is open.
func (s *Store) seal(ctx context.Context, c *conversation, key Key, options *Options) (r *record, err error) {
	t := c.open
	if t != nil && t.key == key {
		c.leave()
	} else if t, err = s.reload(key, options); err != nil {
		return nil, err
	}
	if r, err = readRecord(s.turnDir(key)); err != nil || t == nil {
		return r, err
	}
	own, err := openPack(t.dir, packFile)
	if err == nil {
		r.Workspace = t.Workspace
		err = errors.Join(s.compare(ctx, t, own, r), own.close())
	}
	if err == nil {
		err = save(filepath.Join(t.dir, changesFile), r)
	}
	if err == nil {
		err = os.Remove(filepath.Join(t.dir, snapshotFile))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot record the turn's changes for undo: %w", err)
	}
	syncDir(t.dir)
	_ = os.Remove(filepath.Join(t.dir, baseFile))
	return r, nil
}

// compare adds a turn's changes to its record, and their content to its own pack.
func (s *Store) compare(ctx context.Context, t *turn, own *pack, r *record) error {
	j := newJudge(t, s.rivals(t))
	before := make(map[string]entry, len(t.snapshot.Entries))
	maps.Copy(before, t.snapshot.Entries)
	for path, visits := range j.visits {
		if visits[0].First {
			before[path] = visits[0].Entry
		} else if _, ok := before[path]; !ok {
			before[path] = entry{}
		}
	}
	after, excess, err := s.survey(ctx, j, before)
	if err != nil {
		return err
	}
	var gaps []Gap
	if excess != "" {
		gaps = append(gaps, Gap{"./", excess})
	}
	if err := keepAll(ctx, t.Workspace, after, before, own); err != nil {
		return err
	}
	j.compare(before, after)

	var changes []change
	for path, now := range after {
		c := change{Path: path, Before: before[path], After: now}
		if reason := c.gap(); reason != "" {
			gaps = append(gaps, Gap{c.label(t.Workspace), reason})
		}
		if path == t.Workspace || c.Before.Omitted != "" || now.Omitted != "" || c.Before.same(now) && j.visits[path] == nil {
			continue
		}
		if now.Exists {
			c.After.Born = born(path)
		}
		if c.Before, c.Doubtful = j.verdict(path, c.Before, c.After); c.Before.same(c.After) {
			continue
		}
		if err := errors.Join(ctx.Err(), t.adopt(&c.Before, own), t.adopt(&c.After, own)); errors.Is(err, errDamaged) {
			gaps = append(gaps, Gap{c.label(t.Workspace), errDamaged.Error()})
		} else if err != nil {
			return err
		} else {
			changes = append(changes, c)
		}
	}
	r.extend(changes, gaps)
	return nil
}

// survey returns the stat of each path whose state before the turn is known, and of each new one.
func (s *Store) survey(ctx context.Context, j *judge, before map[string]entry) (after map[string]entry, excess string, err error) {
	walked := snapshot{Excess: j.snapshot.Excess}
	if walked.Excess == "" {
		if walked, err = scan(ctx, j.Workspace, j.options.Skip, s.limits, len(before)); errors.Is(err, os.ErrNotExist) {
			err = nil
		} else if err != nil {
			return nil, "", err
		} else if walked.Excess != "" {
			walked.Excess = "the workspace grew past the limits, so new files are covered only if a call named them"
		}
	}
	after = make(map[string]entry, len(walked.Entries))
	for path, e := range walked.Entries {
		// What was hidden, as by an ignore rule that is now gone, is not new.
		if _, known := before[path]; known || !j.snapshot.hides(j.Workspace, path) {
			after[path] = e
		}
	}
	var missed []string
	for path, old := range before {
		if e, ok := after[path]; !ok || e.Omitted == ignored && old.Omitted == "" {
			missed = append(missed, path)
		}
	}
	slices.Sort(missed)
	files := cursor{workspace: j.Workspace}
	defer files.close()
	for _, path := range missed {
		switch _, listed := walked.Entries[path]; {
		case !listed && j.visits[path] == nil && !walked.hides(j.Workspace, path):
			// A stat would find a file that was renamed to another letter case.
			after[path] = entry{}
		case before[path].Omitted != skipped && j.allows(path):
			after[path] = files.stat(path)
		}
	}
	for path, old := range before {
		// Nothing is read of what the turn cannot cover.
		if e := after[path]; old.Omitted != "" && e.Exists && e.Omitted == "" {
			e.Omitted = old.Omitted
			after[path] = e
		}
	}
	return after, walked.Excess, nil
}

// gap returns why a path that changed is not covered, or nothing if it is covered or did not change.
func (c change) gap() string {
	switch {
	case c.Before.Omitted == skipped || c.After.Omitted == skipped || c.Before.sameStat(c.After):
		return ""
	case c.Before.Omitted != "":
		return c.Before.Omitted
	}
	return c.After.Omitted
}

// adopt copies an entry's content from the cache's pack to the turn's own, which outlives it.
func (t *turn) adopt(e *entry, own *pack) error {
	if !e.InBase {
		return nil
	}
	content, err := saved(t.dir, *e)
	if err == nil {
		own.add(e, content)
	}
	return err
}
