package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The search for nested repositories delays a turn's first command. It goes
// breadth first, and stops once it has listed or looked into so many folders.
const (
	listedFolders   = 300
	searchedFolders = 2000
)

// Guard returns why the user must be asked before path is read or written, or
// nothing. A path that is refused anyway needs no question.
func (p *Policy) Guard(path string, write bool) (reason string) {
	resolved, err := p.Resolve(path)
	if err != nil || write && p.rules.Load().at(resolved).Reach != writable {
		return ""
	}
	return p.guard(resolved, write)
}

func (p *Policy) guard(resolved string, write bool) string {
	if p.isStartup(resolved) {
		return "it is a shell start-up file, which may hold keys and runs in every new terminal"
	}
	if !write {
		return ""
	}
	// The search knows of hooks that lie outside their repository, and this of repositories that it missed.
	found := newGitFiles(p.userHome)
	for _, dir := range ancestors(resolved)[1:] {
		found.addRepositoryAt(dir)
	}
	switch {
	case withinAny(found.guarded, resolved) || withinAny(p.searched().guarded, resolved):
		return "it is among git's hooks or settings, which can run programs outside the sandbox"
	case p.broad:
		return "the workspace or a grant covers the whole home folder or the system"
	}
	return ""
}

// findGitFiles looks for repositories around and in the workspace and the writable grants.
func (p *Policy) findGitFiles() *gitFiles {
	found, rs := newGitFiles(p.userHome), *p.rules.Load()
	queue := rs.paths(writable)
	for i, root := range queue {
		for _, dir := range ancestors(root) {
			found.addRepositoryAt(dir)
		}
		if root == filepath.Dir(root) && p.userHome != "" {
			queue[i] = p.userHome // the search would be spent before it got there
		}
	}
	for i := 0; i < len(queue) && i < listedFolders && len(queue) < searchedFolders; i++ {
		for _, entry := range list(queue[i], searchedFolders) {
			name := entry.Name()
			if !entry.IsDir() || slices.Contains([]string{".git", "node_modules", ".venv", ".cache"}, name) {
				continue
			}
			path := filepath.Join(queue[i], name)
			if rs.at(path).Reach != writable {
				continue
			}
			if _, err := os.Lstat(path + "/.git"); err == nil || strings.HasSuffix(name, ".git") {
				found.addRepositoryAt(path)
			}
			if !slices.Contains(found.folders, path) {
				queue = append(queue, path)
			}
		}
	}
	for i := 0; i < len(found.folders) && i < searchedFolders; i++ {
		found.addInner(filepath.Join(found.folders[i], "worktrees"), 0)
		found.addInner(filepath.Join(found.folders[i], "modules"), maxNesting)
	}
	return found
}

// list returns up to limit of a folder's entries, in no order.
func list(dir string, limit int) []fs.DirEntry {
	folder, err := os.Open(dir + string(filepath.Separator) + ".")
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(limit)
	return entries
}

// outerRepository returns the top of the repository that the workspace is part
// of, and the folder that a commit there writes to. A .git file counts only if
// the repository that it names points back, since an agent can write such a file.
func (p *Policy) outerRepository() (top, store string) {
	for _, top := range ancestors(p.Workspace) {
		dotGit := filepath.Join(top, ".git")
		if within(top, p.userHome) || top == filepath.Dir(top) {
			break
		}
		if isFolder(dotGit) {
			if isGitFolder(dotGit) {
				return top, dotGit
			}
			continue
		}
		dir := linkedGitFolder(dotGit)
		if dir == "" {
			continue
		}
		if common := commonFolder(dir); filepath.Dir(dir) == filepath.Join(common, "worktrees") && isGitFolder(common) &&
			realPath(from(dir, readSettings(filepath.Join(dir, "gitdir")))) == dotGit {
			return top, common
		}
		if workTree(dir) == top && strings.Contains(filepath.ToSlash(dir), "/modules/") {
			return top, dir
		}
		break
	}
	return "", ""
}
