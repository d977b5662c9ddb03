package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxWatchedBytes = 1 << 20

// Change is a guarded file that changed without consent, where the kernel could
// not prevent that. Before is nil for a new file, and After for a removed one.
type Change struct {
	Path          string
	Before, After *Version
}

// Version is a file, or a link with its target as the content.
type Version struct {
	Mode    fs.FileMode
	Content []byte
	// Unread says that the file was too large or unreadable. Content then only gives its size and time.
	Unread bool
}

func same(a, b *Version) bool {
	return a == b || a != nil && b != nil && a.Mode == b.Mode && bytes.Equal(a.Content, b.Content)
}

// watch notices changes to guarded paths. Its cost follows the number of repositories, not their size.
type watch struct {
	policy *Policy
	rules  rules
	paths  []string
	// folders are watched only for being replaced by a file or link.
	folders []string
	known   map[string]*Version
}

// changes returns what has changed since the last call, parents first.
func (w *watch) changes() (changes []Change) {
	now := map[string]*Version{}
	for _, dir := range w.folders {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			now[dir] = w.read(dir, info)
		}
	}
	for _, root := range w.paths {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.HasSuffix(path, ".sample") {
				if info, err := entry.Info(); err == nil {
					now[path] = w.read(path, info)
				}
			}
			return nil
		})
	}
	for path, before := range w.known {
		if now[path] != nil {
			continue
		}
		// The hooks of a repository that has gone cannot run, unless it comes back.
		if i := slices.IndexFunc(w.folders, func(dir string) bool { return within(dir, path) }); i >= 0 && !isFolder(w.folders[i]) {
			now[path] = before
		} else {
			changes = append(changes, Change{Path: path, Before: before})
		}
	}
	for path, after := range now {
		before := w.known[path]
		if same(before, after) {
			continue
		}
		if sum, ok := w.policy.consented.LoadAndDelete(path); !ok || sum != maphash.Bytes(lockSeed, after.Content) {
			changes = append(changes, Change{Path: path, Before: before, After: after})
		}
	}
	w.known = now
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

func (w *watch) read(path string, info fs.FileInfo) *Version {
	if info.Mode()&fs.ModeSymlink != 0 {
		target, _ := os.Readlink(path)
		return &Version{Mode: info.Mode(), Content: []byte(target)}
	}
	if file, _, err := w.rules.openFile(path, os.O_RDONLY); err == nil {
		defer file.Close()
		if content, err := io.ReadAll(io.LimitReader(file, maxWatchedBytes+1)); err == nil && len(content) <= maxWatchedBytes {
			return &Version{Mode: info.Mode(), Content: content}
		}
	}
	return &Version{Mode: info.Mode(), Content: fmt.Appendf(nil, "%d bytes, written %s", info.Size(), info.ModTime()), Unread: true}
}

// Revert puts back what the user refused to keep. It works after Close too.
func (x *Executor) Revert(changes []Change) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	rs := x.commandRules()
	var problems []error
	for _, change := range changes {
		err := rs.restore(change.Path, change.Before)
		problems = append(problems, about(change.Path, err))
	}
	if x.layout != nil {
		x.unreported = append(x.unreported, slices.DeleteFunc(x.layout.watch.changes(), func(found Change) bool {
			return slices.ContainsFunc(changes, func(reverted Change) bool { return found.Path == reverted.Path && same(found.After, reverted.Before) })
		})...)
	}
	return errors.Join(problems...)
}

func (rs rules) restore(path string, version *Version) error {
	if rs.at(path).Reach != writable {
		return errors.New("it is no longer in the workspace or a grant: put it back by hand")
	}
	if version != nil && version.Unread {
		return errors.New("it was unreadable or over 1 MB, so no copy was kept: put it back by hand")
	}
	folder, err := rs.openFolder(filepath.Dir(path), version != nil)
	if errors.Is(err, fs.ErrNotExist) && version == nil {
		return nil
	} else if err != nil {
		return err
	}
	defer folder.Close()
	name := filepath.Base(path)
	if err := folder.RemoveAll(name); err != nil || version == nil {
		return err
	}
	if version.Mode&fs.ModeSymlink != 0 {
		return folder.Symlink(string(version.Content), name)
	}
	if err := replace(folder, name, nil, nil, version.Content); err != nil {
		return err
	}
	return folder.Chmod(name, version.Mode)
}
