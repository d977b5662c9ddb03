package risk

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// git is always opaque: hooks, filters and settings let even git status run a program.
func (a *assessor) git(args []string) {
	a.Opaque = true
	global := parseLeading(args, "-C -c --git-dir --work-tree --namespace")
	for _, dir := range global.values("-C") {
		a.dir, a.astray = a.path(dir), a.lost(dir)
	}
	_, gitDir := a.vars["GIT_DIR"]
	if _, workTree := a.vars["GIT_WORK_TREE"]; gitDir || workTree || global.has("--git-dir --work-tree") {
		a.dir = unknown
	}
	verb, rest := global.operand(0), global.from(1)
	aliased := slices.ContainsFunc(global.values("-c"), func(setting string) bool { return strings.HasPrefix(strings.ToLower(setting), "alias.") })
	if aliased || strings.ContainsAny(verb, marks) {
		a.unparsed("runs a git command that cannot be known beforehand")
	}
	valued := "-m --message"
	switch verb {
	case "init", "clone":
		valued = "-b -c -o -j --branch --initial-branch --config --origin --depth --jobs --filter --template --reference"
	case "config":
		valued = "-f --file --type --default --comment"
	case "restore":
		valued = "-s --source"
	case "checkout", "switch":
		valued = "-b -B -c -C"
	case "clean":
		valued = "-e --exclude"
	case "rebase":
		valued = "-x --exec"
	case "branch":
		valued = ""
	}
	o := parse(rest, valued)
	whole := func() string { return a.spell(append([]string{"git"}, args...)...) }
	if reason := discards(verb, o, rest); reason != "" && (a.astray || !a.scratch(a.dir) || verb == "push") {
		a.concern(Deletion, whole(), reason)
	}
	if reaches(verb, o) {
		a.concern(Network, whole(), "talks to a git remote")
	}
	repository := strings.ToLower(a.dir)
	if configures(verb, o) && (o.has("--global --system") || !a.fresh[repository] && (a.astray || !a.scratch(a.dir))) {
		a.concern(Guarded, whole(), "changes git's settings")
	}
	switch verb {
	case "init":
		a.fresh[strings.ToLower(a.path(cmp.Or(o.operand(0), ".")))] = true
	case "clone":
		dir := a.path(cmp.Or(o.operand(1), strings.TrimSuffix(path.Base(o.operand(0)), ".git")))
		a.fresh[strings.ToLower(dir)] = true
	case "config":
		if len(o.operands) > 1 {
			a.write(o.values("-f --file")...)
		}
	case "rebase":
		for _, text := range o.values("-x --exec") {
			a.subscript(text)
		}
	case "bisect":
		if o.operand(0) == "run" {
			a.run(rest[1:])
		}
	case "submodule":
		if i := slices.Index(rest, "foreach"); i >= 0 {
			a.dir = unknown
			a.subscript(strings.Join(parseLeading(rest[i+1:], "").operands, " "))
		}
	}
}

// discards says what work a git command throws away, if any.
func discards(verb string, o options, args []string) string {
	const uncommitted, history = "discards uncommitted changes", "discards commits or stashes"
	// Reverting files by name is no worse than editing them.
	broad := func(paths []string) bool {
		return slices.ContainsFunc(paths, func(p string) bool {
			return len(path.Ext(p)) < 2 || path.Ext(p) == path.Base(p) || strings.ContainsAny(p, "*?["+marks)
		})
	}
	when := func(condition bool, reason string) string {
		if condition {
			return reason
		}
		return ""
	}
	forced := o.has("-f --force")
	switch verb {
	case "clean":
		return when(!o.has("-n --dry-run"), "deletes untracked files")
	case "reset":
		return when(o.has("--hard"), uncommitted)
	case "checkout":
		i := slices.Index(args, "--")
		whole := slices.ContainsFunc(o.operands, func(p string) bool {
			return in(p, ". ..") || strings.HasSuffix(p, "/") || strings.Contains(p, "*")
		})
		return when(forced || whole || i >= 0 && broad(args[i+1:]), uncommitted)
	case "restore":
		return when((!o.has("-S --staged") || o.has("-W --worktree")) && broad(o.operands), uncommitted)
	case "switch":
		return when(forced || o.has("--discard-changes"), uncommitted)
	case "rm":
		return when(forced && !o.has("--cached") && broad(o.operands), uncommitted)
	case "worktree":
		return when(forced && o.operand(0) == "remove", uncommitted)
	case "branch":
		return when(o.has("-D") || forced && o.has("-d --delete"), history)
	case "stash", "reflog":
		return when(in(o.operand(0), "drop clear expire delete"), history)
	case "update-ref":
		return when(o.has("-d"), history)
	case "gc":
		return when(o.has("--prune"), history)
	case "prune", "filter-branch", "filter-repo":
		return history
	case "push":
		replaces := slices.ContainsFunc(o.from(1), func(ref string) bool { return strings.IndexAny(ref, "+:") == 0 })
		return when(forced || replaces || o.has("-d --delete --mirror --force-with-lease --prune"), "overwrites or deletes a remote's branches")
	}
	return ""
}

// reaches reports whether a git command may need the network.
func reaches(verb string, o options) bool {
	first := o.operand(0)
	onDisk := strings.HasPrefix(first, "/") || strings.HasPrefix(first, ".") || strings.HasPrefix(first, "file://")
	switch verb {
	case "clone":
		return !onDisk && strings.ContainsAny(first, ":"+unknown)
	case "push", "pull", "fetch", "ls-remote":
		return !onDisk
	case "remote":
		return in(first, "update prune") || first == "show" && len(o.operands) > 1 || first == "add" && o.has("-f")
	case "submodule":
		return in(first, "add update")
	case "lfs":
		return in(first, "pull push fetch")
	case "archive":
		return o.has("--remote")
	}
	return verb == "send-email"
}

// configures reports whether a git command writes git's settings or hooks.
func configures(verb string, o options) bool {
	first := o.operand(0)
	switch verb {
	case "config":
		reads := in(first, "get list") || o.has("--get --get-all --get-regexp --get-urlmatch -l --list")
		changes := first == "edit" || o.has("--unset --unset-all --remove-section -e --edit")
		return !reads && !o.has("-f --file") && (changes || len(o.operands) > 1)
	case "remote":
		return in(first, "add remove rm rename set-url set-branches")
	case "submodule":
		return in(first, "add init deinit sync") || o.has("--init")
	case "push", "branch":
		return o.has("-u --set-upstream-to --unset-upstream")
	case "lfs":
		return first == "install"
	}
	return false
}
