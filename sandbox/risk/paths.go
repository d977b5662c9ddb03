package risk

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	tempDir      = "/tmp"
	maxPathBytes = 4096

	// rebuilt are the names of what tools make again. If git ignores such a folder it is their
	// output, and if not, undo covers it. Names like build and out often hold other things too.
	rebuilt = "node_modules dist target __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox htmlcov " +
		".nyc_output .next .nuxt .turbo .parcel-cache .svelte-kit .DS_Store"
	rebuiltExtensions = ".pyc .pyo .o .class .egg-info .tsbuildinfo"
	startupFiles      = ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv " +
		".zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc config.fish bash.bashrc"
)

// path makes a word absolute, unless its start is unknown.
func (a *assessor) path(word string) string {
	if !path.IsAbs(word) && !filepath.IsAbs(word) && !strings.HasPrefix(word, unknown) {
		word = a.dir + "/" + word
	}
	if _, after, found := strings.Cut(word, unknown); len(word) > maxPathBytes || found && strings.Contains(after, "..") {
		return unknown
	}
	return path.Clean(word)
}

// show names a path as the user would.
func (a *assessor) show(p string) string {
	if inside, ok := strings.CutPrefix(p, a.place.Workspace+"/"); ok {
		return quote(inside)
	}
	return quote(p)
}

func within(p, dir string) bool {
	rest, ok := strings.CutPrefix(p, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

// fixed returns the part of a path before its first mark, and the file or folder that surely holds it.
func fixed(p string) (prefix, holder string) {
	if i := strings.IndexAny(p, marks); i >= 0 {
		return p[:i], path.Dir(p[:i])
	}
	return p, p
}

// scratch reports whether p lies in the private temp folder, clear of any real folder that is kept there.
func (a *assessor) scratch(p string) bool {
	if a.linked || !within(p, tempDir) || strings.Contains(p, unknown) {
		return false
	}
	prefix, holder := fixed(p)
	overlaps := func(dir string) bool {
		return within(holder, dir) || within(dir, p) || prefix != p && strings.HasPrefix(dir, prefix)
	}
	kept := func(dir string) bool { return within(dir, tempDir) && overlaps(dir) }
	return !kept(a.place.Workspace) && !kept(a.place.Home) && !slices.ContainsFunc(a.place.Writable, kept)
}

// lost reports whether a word may name a real file because a cd failed.
func (a *assessor) lost(word string) bool { return a.astray && !path.IsAbs(word) }

func (a *assessor) disposable(p string) bool {
	inside, ok := strings.CutPrefix(p, a.place.Workspace+"/")
	return ok && !strings.Contains(p, unknown) && (in(path.Ext(p), rebuiltExtensions) ||
		slices.ContainsFunc(strings.Split(inside, "/"), func(name string) bool { return in(name, rebuilt) }))
}

// touch checks words that may name credentials, also as in --key=FILE and @FILE.
func (a *assessor) touch(words ...string) {
	for _, word := range words {
		if i := strings.LastIndexAny(word, "=@"); i >= 0 {
			a.touch(word[i+1:])
		}
		if word == "" || word[0] == '-' || a.place.Sensitive == nil {
			continue
		}
		p := a.path(strings.TrimPrefix(word, "file://"))
		prefix, holder := fixed(p)
		anyDotFolder := prefix != p && holder == a.place.Home && strings.HasPrefix(prefix, holder+"/.")
		if anyDotFolder || holder != "." && a.place.Sensitive(filepath.FromSlash(holder)) {
			a.concern(Sensitive, a.show(p), "uses the private path "+shorten(readable(a.show(p))))
		}
	}
}

// touchAll checks a program's arguments, but for the pattern of a search.
func (a *assessor) touchAll(name string, args []string) {
	if in(name, "grep egrep fgrep rg") {
		o := parse(args, "-e -f -A -B -C -m -g -t --regexp --file")
		if args = append(o.values("-f --file"), o.operands...); !o.has("-e -f --regexp --file --files") {
			args = o.from(1)
		}
	}
	a.touch(args...)
}

func (a *assessor) write(words ...string) {
	for _, word := range words {
		p := a.path(word)
		if word == "" || in(p, "/dev/null /dev/stdout /dev/stderr /dev/tty") || within(p, "/dev/fd") {
			continue
		}
		a.guard(p)
		if a.lost(word) || strings.Contains(p, unknown) {
			a.Opaque = true
		}
		if _, holder := fixed(p); !strings.Contains(p, unknown) {
			a.Writes = append(a.Writes, filepath.FromSlash(holder))
		}
	}
}

// guard checks a write to a file whose content would later run outside the sandbox.
func (a *assessor) guard(p string) {
	lower, reason := strings.ToLower(p), ""
	if repository, inside, ok := strings.Cut(lower+"/", "/.git/"); ok {
		first, _, _ := strings.Cut(inside, "/")
		nested := in(first, "modules worktrees") && (strings.Contains(inside, "/hooks/") || strings.Contains(inside, "/config"))
		guarded := first == "" || in(first, "hooks config config.worktree") || strings.ContainsAny(first, marks) || nested
		if guarded && !a.fresh[repository] {
			reason = "changes a repository's hooks or settings"
		}
	}
	switch name := path.Base(lower); {
	case in(name, startupFiles), lower == "/etc/profile", within(lower, "/etc/profile.d"), strings.Contains(lower, "/fish/conf.d/"):
		reason = "changes a shell start-up file"
	case name == ".gitconfig":
		reason = "changes the user's git settings"
	}
	if reason != "" && !a.scratch(p) {
		a.concern(Guarded, "write "+a.show(p), reason)
	}
}

// remove notes a deletion that is worth asking about, unless nothing of value can be lost by it.
func (a *assessor) remove(how string, words ...string) {
	a.write(words...)
	for _, word := range words {
		p := a.path(word)
		switch {
		case word == "":
		case a.lost(word):
			a.concern(Deletion, how+" "+quote(word)+vague, "deletes "+shorten(readable(quote(word)))+" in the wrong folder if cd fails")
		case strings.Contains(p, unknown):
			a.concern(Deletion, how+" "+a.show(p), "deletes files whose names cannot be known beforehand")
		case !a.scratch(p) && !a.disposable(p):
			a.concern(Deletion, how+" "+a.show(p), "deletes "+shorten(readable(a.show(p))))
		}
	}
}
