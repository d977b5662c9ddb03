package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxNesting bounds git's includes, and the folders in a submodule's name.
const maxNesting = 8

// gitFiles gathers the paths through which git can be made to run a program.
type gitFiles struct {
	// guarded paths need not exist: creating one does as much as changing it.
	guarded []string
	// folders are the repositories' own, such as .git.
	folders []string

	userHome    string
	globalHooks []string
	seen        map[string]bool
}

func newGitFiles(userHome string) *gitFiles {
	g := &gitFiles{userHome: userHome, seen: map[string]bool{}}
	for _, path := range inHome(userHome, gitConfigInHome) {
		g.globalHooks = append(g.globalHooks, g.addConfig(path, maxNesting)...)
	}
	g.addHooks(g.globalHooks, "")
	return g
}

// addRepositoryAt adds the repository of which dir is the top or the git folder, if there is one.
func (g *gitFiles) addRepositoryAt(dir string) {
	dotGit := filepath.Join(dir, ".git")
	if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
		g.addFolder(dotGit, dir)
	} else if linked := linkedGitFolder(dotGit); linked != "" {
		if g.addFolder(linked, dir); !isFolder(realPath(dotGit)) {
			g.add(dotGit)
		}
	}
	if isGitFolder(dir) {
		g.addFolder(dir, dir)
	}
}

// addInner adds the git folders of linked worktrees or submodules that are kept under dir.
func (g *gitFiles) addInner(dir string, depth int) {
	for _, entry := range list(dir, searchedFolders) {
		if path := filepath.Join(dir, entry.Name()); isGitFolder(path) {
			if g.addFolder(path, ""); workTree(path) != "" {
				g.addRepositoryAt(workTree(path))
			}
		} else if entry.IsDir() && depth > 0 {
			g.addInner(path, depth-1)
		}
	}
}

// addFolder adds a git folder whose hooks run in top, if that is known.
func (g *gitFiles) addFolder(dir, top string) {
	if !g.first("repository " + dir + "\x00" + top) {
		return
	}
	common := commonFolder(dir)
	for _, folder := range []string{dir, common} {
		if g.first("folder " + folder) {
			g.folders = append(g.folders, folder)
		}
	}
	g.add(filepath.Join(dir, "commondir"))
	g.addHooks(slices.Concat([]string{filepath.Join(common, "hooks")}, g.globalHooks,
		g.addConfig(filepath.Join(common, "config"), maxNesting),
		g.addConfig(filepath.Join(dir, "config.worktree"), maxNesting)), top)
}

func (g *gitFiles) addHooks(paths []string, top string) {
	for _, path := range paths {
		if top == "" && !filepath.IsAbs(path) {
			continue
		}
		// Hooks kept in the top folder itself cannot be told from the project.
		if path = from(top, path); within(realPath(path), top) {
			continue
		}
		g.add(path)
		for _, hook := range list(path, searchedFolders) {
			if hook.Type() == os.ModeSymlink {
				g.add(filepath.Join(path, hook.Name()))
			}
		}
	}
}

// addConfig adds a settings file with those that it includes, and returns the hook folders that they name.
func (g *gitFiles) addConfig(path string, depth int) (hooks []string) {
	g.add(path)
	for _, s := range readGitConfig(path) {
		if rest, ok := strings.CutPrefix(s.value, "~/"); ok {
			s.value = filepath.Join(g.userHome, rest)
		}
		switch s.name {
		case "core.hookspath":
			hooks = append(hooks, s.value)
		case "include.path", "includeif.path":
			if included := from(filepath.Dir(path), s.value); depth > 0 && g.first("include "+realPath(included)) {
				hooks = append(hooks, g.addConfig(included, depth-1)...)
			}
		}
	}
	return hooks
}

// add guards a path and, if it is a link, where that leads.
func (g *gitFiles) add(path string) {
	dir, name := filepath.Split(strings.TrimSuffix(path, "/"))
	path = filepath.Join(realPath(dir), name)
	if g.first("path " + path) {
		g.guarded = append(g.guarded, path)
		if target, err := os.Readlink(path); err == nil {
			g.add(from(filepath.Dir(path), target))
		}
	}
}

func (g *gitFiles) first(key string) bool {
	seen := g.seen[key]
	g.seen[key] = true
	return !seen
}

func isGitFolder(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	return has("HEAD") && (has("objects") && has("refs") || has("commondir"))
}

// linkedGitFolder returns where a .git file or link leads, or nothing.
func linkedGitFolder(dotGit string) string {
	if target, ok := strings.CutPrefix(readSettings(dotGit), "gitdir: "); ok {
		return realPath(from(filepath.Dir(dotGit), target))
	}
	if isGitFolder(dotGit) {
		return realPath(dotGit)
	}
	return ""
}

// commonFolder returns the folder with the hooks and objects, which linked worktrees share.
func commonFolder(dir string) string {
	if common := readSettings(filepath.Join(dir, "commondir")); common != "" {
		return realPath(from(dir, common))
	}
	return dir
}

// workTree returns the folder that a submodule's git folder says it belongs to.
func workTree(dir string) (top string) {
	for _, s := range readGitConfig(filepath.Join(dir, "config")) {
		if s.name == "core.worktree" {
			top = realPath(from(dir, s.value))
		}
	}
	return top
}

type gitSetting struct{ name, value string }

// readGitConfig returns the settings that have a value, named section.key in lower case.
func readGitConfig(path string) (settings []gitSetting) {
	var section string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(readSettings(path))) {
		if header, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			header, line, _ = strings.Cut(header, "]")
			section, _, _ = strings.Cut(header, " ")
		}
		key, text, _ := strings.Cut(line, "=")
		if value := gitValue(text); value != "" {
			settings = append(settings, gitSetting{strings.ToLower(section + "." + strings.TrimSpace(key)), value})
		}
	}
	return settings
}

func gitValue(text string) string {
	var value []byte
	quoted := false
	for i := 0; i < len(text) && (quoted || text[i] != '#' && text[i] != ';'); i++ {
		switch {
		case text[i] == '"':
			quoted = !quoted
		case text[i] == '\\' && i+1 < len(text):
			i++
			fallthrough
		default:
			value = append(value, text[i])
		}
	}
	return strings.TrimSpace(string(value))
}
