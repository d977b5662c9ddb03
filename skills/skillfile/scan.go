package skillfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	maxDepth   = 6
	maxFolders = 10_000
)

// Skipped is something that looks meant as a skill, and why it is none.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// folder is one step of a scan. path has no links, and way is how it was reached.
type folder struct {
	path, way string
	// file is set if the skill file's name is known.
	file string

	found    *Found
	skipped  []Skipped
	children []*folder
}

// Scan finds the skills in root and the folders under it, nearest first. It follows links, and visits no folder twice.
// Hidden folders are passed over unless it is a repository that is scanned, where root may be a skill too.
func Scan(root string, repository bool) (found []Found, skipped []Skipped) {
	if _, err := os.Stat(root); err != nil {
		return nil, nil
	}
	top, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, []Skipped{{root, err.Error()}}
	}
	level, seen := []*folder{{path: top, way: top}}, map[string]bool{top: true}
	for depth := 0; len(level) > 0; depth++ {
		visitAll(level, func(f *folder, head []byte) { f.visit(depth, repository, head) })
		found, skipped = gather(level, found, skipped)
		var next []*folder
		for _, f := range level {
			for _, child := range f.children {
				if !seen[child.path] {
					seen[child.path], next = true, append(next, child)
				}
			}
		}
		if room := max(maxFolders-len(seen)+len(next), 0); room < len(next) {
			reason := fmt.Sprintf("the search stops after %d folders: move what is not a skill out of %s", maxFolders, root)
			skipped, next = append(skipped, Skipped{next[room].way, reason}), next[:room]
		}
		level = next
	}
	return found, skipped
}

func gather(folders []*folder, found []Found, skipped []Skipped) ([]Found, []Skipped) {
	for _, f := range folders {
		if skipped = append(skipped, f.skipped...); f.found != nil {
			found = append(found, *f.found)
		}
	}
	return found, skipped
}

func visitAll(folders []*folder, visit func(f *folder, head []byte)) {
	const share = 32 // fewer are not worth a goroutine
	var next atomic.Int64
	work := func() {
		head := make([]byte, headBytes)
		for i := next.Add(1); i <= int64(len(folders)); i = next.Add(1) {
			visit(folders[i-1], head)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(folders)/share) {
		others.Go(work)
	}
	work()
	others.Wait()
}

func (f *folder) visit(depth int, repository bool, head []byte) {
	if depth > 0 && f.read(Name, head) {
		return
	}
	entries, err := os.ReadDir(f.path)
	if err != nil {
		f.skip("", err.Error())
		return
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), Name) }); i >= 0 && (depth > 0 || repository) {
		if f.read(entries[i].Name(), head); depth > 0 {
			return
		}
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == "node_modules" || name == ".git" || name == ".venv" || name[0] == '.' && !repository:
		case entry.IsDir() || entry.Type()&fs.ModeSymlink != 0:
			f.enter(entry, repository)
		case depth == 0 && !repository && strings.EqualFold(filepath.Ext(name), ".md") && !strings.EqualFold(name, "readme.md"):
			f.skip(name, "a skill is a folder: move this to NAME/"+Name)
		}
	}
	if depth == maxDepth && len(f.children) > 0 {
		if f.children = nil; !repository {
			f.skip("", fmt.Sprintf("the search stops %d folders down: move its skills up", maxDepth))
		}
	} else if depth == 1 && len(f.children) == 0 && !repository {
		f.skip("", "it has no "+Name)
	}
}

// read reports whether the folder has that file.
func (f *folder) read(name string, head []byte) bool {
	found, err := readFront(f.path+string(filepath.Separator)+name, f.way, head)
	if errors.Is(err, fs.ErrNotExist) {
		return false
	} else if err != nil {
		f.skip(name, err.Error())
	} else if f.found = &found; f.way != f.path {
		found.Link = f.way
	}
	return true
}

func (f *folder) enter(entry fs.DirEntry, repository bool) {
	child := &folder{path: filepath.Join(f.path, entry.Name()), way: filepath.Join(f.way, entry.Name())}
	if !entry.IsDir() {
		info, err := os.Stat(child.path)
		if err == nil {
			child.path, err = filepath.EvalSymlinks(child.path)
		}
		if err != nil && !repository {
			f.skip(entry.Name(), "it is a link that leads nowhere")
		}
		if err != nil || !info.IsDir() {
			return
		}
	}
	f.children = append(f.children, child)
}

func (f *folder) skip(name, reason string) {
	f.skipped = append(f.skipped, Skipped{filepath.Join(f.way, name), reason})
}
