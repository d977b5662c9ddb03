package tree

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// begin goes down to Start, gathering the ignore rules on the way, and queues what is there.
func (w *walker) begin(root *os.Root) error {
	start := path.Clean(filepath.ToSlash(w.Start))
	if !filepath.IsLocal(start) {
		return fmt.Errorf("%s is outside %s: name a path inside it", w.Start, root.Name())
	}
	f, err := w.openRoot(root)
	if err != nil {
		return err
	}
	defer func() { f.release() }()
	for name := range strings.SplitSeq(start, "/") {
		if name == "." {
			break
		}
		entry := f.entry(name, 0)
		if w.skips(entry.Path) {
			return pathError("open", entry.Path, fs.ErrPermission)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if entry.Type = info.Mode().Type(); entry.Type == fs.ModeSymlink {
			return fmt.Errorf("%s is a symbolic link: name its target instead", entry.Path)
		}
		if !info.IsDir() && entry.Path == start {
			w.queue.push(f, []Entry{entry})
			return nil
		}
		w.readRules(f, func(string) bool { return true })
		next, err := f.enter(name)
		if err != nil {
			return pathError("open", entry.Path, err)
		}
		f.release()
		f = next
		f.rules = f.rules.inside(f.names)
	}
	return pathError("read", start, w.list(f, start != "."))
}

// openRoot opens the root with the rules of the folders above it, if it lies in a repository.
func (w *walker) openRoot(root *os.Root) (*folder, error) {
	absolute, err := filepath.Abs(root.Name())
	if err != nil {
		return nil, err
	}
	if w.base, err = filepath.EvalSymlinks(absolute); err != nil {
		return nil, err
	}
	if w.GlobalIgnore != "" {
		w.global = w.patternsAt(w.GlobalIgnore)
	}
	h, err := rootHandle(root)
	if err != nil {
		return nil, err
	}
	names, rules, inRepository := w.rulesAbove(w.base)
	if !inRepository {
		rules = rules.with(w.global, 0)
	}
	return newFolder(h, "", names, rules), nil
}

// rulesAbove gives dir's path from the top of its repository, and the rules that it inherits.
func (w *walker) rulesAbove(dir string) (names []string, r *rules, inRepository bool) {
	if r, ok := w.repositoryRules(dir, 0); ok {
		return nil, r, true
	}
	parent := filepath.Dir(dir)
	if parent == dir {
		return nil, nil, false
	}
	if names, r, inRepository = w.rulesAbove(parent); !inRepository {
		return nil, nil, false
	}
	file := filepath.Join(parent, ignoreName)
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
		r = r.with(w.patternsAt(file), len(names))
	}
	names = append(names, filepath.Base(dir))
	return names, r.inside(names), true
}
