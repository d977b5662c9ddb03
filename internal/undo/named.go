package undo

import (
	"os"
	"path/filepath"
	"strings"
)

// spellings returns the paths that a write to path may change: the path itself,
// with the links above it resolved, and whatever it links to.
func spellings(path string) (paths []string) {
	const maxLinks = 8
	for len(paths) < maxLinks && filepath.IsAbs(path) {
		path = filepath.Clean(path)
		for above := range upwards(filepath.Dir(path)) {
			if resolved, err := filepath.EvalSymlinks(above); err == nil {
				path = filepath.Join(resolved, path[len(above):])
				break
			}
		}
		paths = append(paths, path)
		target, err := os.Readlink(path)
		if err != nil {
			break
		} else if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return paths
}

// allows reports whether a named path may be read and put back.
func (t *turn) allows(path string) bool {
	inside := within(t.Workspace, path)
	for above := range upwards(path) {
		if above == t.Workspace && inside {
			return true
		} else if strings.EqualFold(filepath.Base(above), ".git") || inside && t.skips(above) {
			return false
		}
	}
	return t.options.Granted != nil && t.options.Granted(path)
}

func (t *turn) skips(path string) bool {
	relative, inside := below(t.Workspace, path)
	return inside && t.options.Skip != nil && t.options.Skip(filepath.ToSlash(relative))
}

// look notes the state of the paths that a call names, and saves the content
// that the call might otherwise destroy for good, up to a budget of bytes for
// the turn. It reports whether it saved any.
func (t *turn) look(c *call, budget int64) (durable bool, err error) {
	files := cursor{workspace: t.Workspace}
	defer files.close()
	var own *pack
	for _, path := range c.Scope.Paths {
		if !t.allows(path) {
			continue
		}
		seen := t.glance(path)
		if !seen.Whole && (seen.First || !t.couldWrite(path, seen.Entry.Ctime)) {
			if own == nil {
				if own, err = openPack(t.dir, packFile); err != nil {
					return false, err
				}
			}
			if seen.Whole = true; own.size > budget {
				seen.Entry.Omitted = "the turn has saved too much already"
			} else {
				seen.Entry = files.keep(path, t.known(path), own)
				seen.Entry.Born = born(path)
			}
		}
		sights := []sight{seen}
		for above := range upwards(filepath.Dir(path)) {
			if exists(above) || !t.allows(above) {
				break
			}
			sights = append(sights, t.glance(above))
		}
		c.Seen = append(c.Seen, sights...)
		t.remember(sights)
	}
	if c.Scope.Opaque {
		c.Seen = append(c.Seen, sight{Folder: t.Workspace, FolderTime: describe(os.Lstat(t.Workspace)).Ctime})
	}
	if own == nil {
		return false, nil
	}
	defer syncDir(t.dir)
	return true, own.close()
}

// glance returns the sight of a path as far as stat alone can tell.
func (t *turn) glance(path string) sight {
	seen := sight{Path: path, Entry: describe(os.Lstat(path))}
	seen.Folder, seen.FolderTime = nearestFolder(path, nil)
	if known := t.known(path); known.holds(seen.Entry) {
		seen.Entry = known
	} else if seen.Entry.Exists {
		seen.Entry.Born = born(path)
	}
	_, named := t.latest[path]
	seen.First = !named && t.snapshot.hides(t.Workspace, path)
	seen.Whole = !seen.Entry.hasContent() || seen.Entry.Sum != ""
	// To save a folder without what it holds would only mislead.
	if seen.First && seen.Entry.Mode.IsDir() {
		seen.Entry.Omitted = t.whyHidden(path)
	}
	return seen
}

// nearestFolder returns the first folder that exists above a path, and its ctime. It prefers states to the disk.
func nearestFolder(path string, states map[string]entry) (string, int64) {
	for above := range upwards(filepath.Dir(path)) {
		folder, ok := states[above]
		if !ok {
			folder = describe(os.Lstat(above))
		}
		if folder.Mode.IsDir() {
			return above, folder.Ctime
		}
	}
	return "", 0
}

func (t *turn) whyHidden(path string) string {
	if t.snapshot.Excess == "" && within(t.Workspace, path) {
		return ignored
	}
	return "only the files that a call names are covered there"
}

// known returns the last state of a path that was saved.
func (t *turn) known(path string) entry {
	if e, ok := t.latest[path]; ok {
		return e
	}
	return t.snapshot.Entries[path]
}

func (t *turn) remember(sights []sight) {
	for _, seen := range sights {
		if seen.Whole {
			t.latest[seen.Path] = seen.Entry
		}
	}
}
