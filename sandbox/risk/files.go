package risk

import (
	"path"
	"slices"
	"strings"
)

// writer reads a program that changes the files that its arguments name.
func (a *assessor) writer(name string, words []string) bool {
	args := words[1:]
	switch name {
	case "rm":
		a.rm(parse(args, ""))
	case "shred", "srm", "wipe", "rimraf":
		a.remove(name, parse(args, "-n -s --iterations --size").operands...)
	case "touch", "tee", "rmdir", "unlink", "truncate", "mkfifo":
		valued := ""
		if name == "touch" || name == "truncate" {
			valued = "-d -r -s -t --date --reference --size"
		}
		a.write(parse(args, valued).operands...)
	case "mkdir":
		for _, dir := range parse(args, "-m --mode").operands {
			a.made[a.path(dir)] = true
			a.write(dir)
		}
	case "mktemp":
		a.write(a.mktemp(args))
	case "chmod", "chown", "chgrp":
		o := parse(args, "")
		// In chmod -x FILE the mode looks like an option.
		if o.has("--reference -r -w -x") {
			a.write(o.operands...)
		} else {
			a.write(o.from(1)...)
		}
	case "cp", "mv", "ln", "install":
		a.copy(name, parse(args, "-t -S -m -o -g --target-directory --suffix --mode --owner --group"))
	case "dd":
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg, "of="); ok && !in(file, "/dev/null /dev/stdout /dev/stderr") {
				a.remove("dd", file)
			}
		}
	case "git":
		a.subshell(func() string {
			a.git(args)
			return unknown
		})
	default:
		a.visibleEffects(name, words)
		return false
	}
	a.Opaque = a.Opaque || slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, unknown) })
	return true
}

// visibleEffects notes what a program is known to do, besides what cannot be seen.
func (a *assessor) visibleEffects(name string, words []string) {
	args := words[1:]
	switch {
	case strings.HasPrefix(name, "mkfs"), in(name, "mke2fs mkswap wipefs fdisk sfdisk parted blkdiscard"):
		a.concern(Deletion, a.spell(words...), "erases a disk or an image")
	case in(name, "pre-commit lefthook husky") && slices.Contains(args, "install"):
		a.guard(a.path(".git/hooks"))
	case name == "su" || name == "runuser":
		for _, text := range parse(args, "-c --command").values("-c --command") {
			a.subscript(text)
		}
	case in(name, "uv poetry pipenv pdm bundle") && len(args) > 0 && in(args[0], "run exec"):
		a.child(parseLeading(args[1:], "-p --python --with --extra --group --package --env-file").operands)
	case name == "strace" || name == "ltrace":
		a.child(parseLeading(args, "-e -o -p -s").operands)
	case name == "tar":
		if o := parse(args, "-C -f --directory --file"); o.has("-x --extract") || strings.HasPrefix(o.operand(0), "x") {
			a.write(o.values("-C --directory")...)
		}
	case name == "rsync":
		o := parse(args, rsyncValued)
		if target := o.operand(max(len(o.operands)-1, 1)); o.has("--delete --delete-after --delete-before --delete-during --delete-excluded") {
			a.remove("rsync --delete", target)
		} else if remoteHost(target) == "" {
			a.write(target)
		}
	case in(strings.TrimRight(name, "0123456789."), "python perl ruby node php"):
		o := parseLeading(args, "-c -m -e -E -r")
		if name == "perl" && o.has("-i") {
			a.write(o.operands...)
		}
		inline := o.has("-c -m -e -E -r -p --eval --version -V -v")
		if !inline && (o.operand(0) == "" || o.operand(0) == "-") && a.stdin == unknown {
			a.unparsed("runs a program that it reads from a pipe")
		}
	}
}

func (a *assessor) rm(o options) {
	if o.has("-r -R --recursive") {
		a.remove("rm -r", o.operands...)
		return
	}
	for _, word := range o.operands {
		if strings.Contains(word, wild) || path.Base(word) == unknown {
			a.remove("rm", word)
		} else {
			a.write(word)
		}
	}
}

func (a *assessor) copy(name string, o options) {
	sources, targets := o.operands, o.values("-t --target-directory")
	switch last := len(sources) - 1; {
	case len(targets) > 0:
	case name == "install" && o.has("-d --directory"):
		sources, targets = nil, sources
	case last == 0:
		targets = []string{path.Base(sources[0])}
		// One word may become several, of which the last is the target.
		a.Opaque = a.Opaque || strings.Contains(sources[0], wild)
	case last > 0:
		sources, targets = sources[:last], sources[last:]
	}
	a.write(targets...)
	for _, source := range sources {
		if len(targets) > 0 && !strings.ContainsAny(path.Base(source), marks) {
			if inside := a.path(targets[0] + "/" + path.Base(source)); !strings.Contains(strings.ToLower(path.Dir(inside))+"/", "/.git/") {
				a.guard(inside)
			}
		}
	}
	if name == "mv" {
		a.write(sources...)
	}
	if name == "ln" && slices.ContainsFunc(targets, func(target string) bool { return a.scratch(a.path(target + "/x")) }) {
		a.linked, a.Opaque = true, true
	}
}

// mktemp returns the path that it makes.
func (a *assessor) mktemp(args []string) string {
	o := parse(args, "-p --suffix")
	name := o.operand(0)
	if dir := strings.Join(o.values("-p --tmpdir"), ""); dir != "" {
		name = dir + "/tmp." + name
	} else if name == "" || o.has("-t --tmpdir") {
		name = a.variable("TMPDIR") + "/tmp." + name
	}
	made := a.path(strings.TrimRight(name, "X") + vague)
	a.made[made] = true
	return made
}
