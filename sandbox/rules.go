package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// reach is what agents may do at a path.
type reach int

const (
	outside reach = iota // commands may read
	system               // the same, though it lies in a folder that agents were given
	private              // nobody may look
	guarded              // commands may read, and write once the user has agreed
	readable
	writable
)

// rule gives the reach at a real path and under it.
type rule struct {
	Path, Lower string
	Reach       reach
	// info is the folder as it was when it was given, if it existed.
	info fs.FileInfo
}

// rules are sorted by path, so the last that matches is the deepest, and decides.
type rules []rule

// with returns the rules and one more for each path that has none yet.
func (rs rules) with(r reach, paths ...string) rules {
	rs = slices.Clone(rs)
	for _, path := range paths {
		i, found := slices.BinarySearchFunc(rs, path, func(r rule, path string) int { return strings.Compare(r.Path, path) })
		if found {
			continue
		}
		added := rule{Path: path, Reach: r, Lower: strings.ToLower(path)}
		if r >= readable {
			added.info, _ = os.Lstat(path)
		}
		rs = slices.Insert(rs, i, added)
	}
	return rs
}

// at returns the rule for a real path. Those that take away ignore case, as some file systems do.
func (rs rules) at(path string) (deepest rule) {
	lower := strings.ToLower(path)
	for i := range rs {
		r := &rs[i]
		if len(r.Path) > len(deepest.Path) && (r.Reach < readable && within(r.Lower, lower) || within(r.Path, path)) {
			deepest = *r
		}
	}
	return deepest
}

func (rs rules) paths(reaches ...reach) (paths []string) {
	for _, r := range rs {
		if slices.Contains(reaches, r.Reach) {
			paths = append(paths, r.Path)
		}
	}
	return paths
}

// pinned returns the writable folders on the way to a closed path. Renaming one would take that path from its rule.
func (rs rules) pinned() (dirs []string) {
	for _, path := range rs.paths(private, guarded) {
		for _, dir := range ancestors(path)[1:] {
			if r := rs.at(dir); r.Reach == writable && r.Path != dir {
				dirs = append(dirs, dir)
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

var errSwapped = errors.New("the path changed while it was being opened: try again")

// openFolder opens a real path one step at a time and follows no link, so it
// gets what was checked, whatever has been swapped in since.
func (rs rules) openFolder(path string, create bool) (*os.Root, error) {
	start := rule{Path: path} // an attachment's folder has no rule
	if i := slices.IndexFunc(rs, func(r rule) bool { return r.Reach >= readable && within(r.Path, path) }); i >= 0 {
		start = rs[i]
	}
	root, err := os.OpenRoot(start.Path)
	if err == nil && start.info != nil {
		root, err = expect(root, start.info)
	}
	for name := range strings.SplitSeq(path[len(start.Path):], string(filepath.Separator)) {
		if err == nil && name != "" {
			root, err = stepInto(root, name, create)
		}
	}
	return root, err
}

// stepInto closes parent.
func stepInto(parent *os.Root, name string, create bool) (*os.Root, error) {
	defer parent.Close()
	if create {
		if err := parent.Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	info, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	// The dot makes the open fail on a named pipe, which it would otherwise wait for.
	root, err := parent.OpenRoot(name + "/.")
	if err != nil {
		return nil, err
	}
	return expect(root, info)
}

func expect(root *os.Root, want fs.FileInfo) (*os.Root, error) {
	if info, err := root.Stat("."); err != nil || !os.SameFile(info, want) {
		_ = root.Close()
		return nil, errSwapped
	}
	return root, nil
}
