package risk

import (
	"path"
	"slices"
	"strings"
)

// reader reads a program that writes no file, or only one that its arguments name.
func (a *assessor) reader(name string, args []string) bool {
	switch name {
	case "ls", "cat", "head", "tail", "wc", "grep", "egrep", "fgrep", "sleep", "pwd", "basename", "dirname", "realpath",
		"readlink", "stat", "du", "df", "cut", "tr", "diff", "cmp", "comm", "paste", "join", "seq", "date", "id", "whoami",
		"uname", "nproc", "which", "printenv", "nl", "tac", "rev", "fold", "column", "od", "hexdump", "strings", "expr",
		"md5sum", "sha1sum", "sha256sum", "sha512sum", "cksum", "jq", "ps", "pgrep", "free", "uptime", "yes":
		return true
	case "test", "[":
		// With -v it evaluates a subscript.
		return !slices.Contains(args, "-v")
	case "find":
		a.find(args)
	case "rg":
		if parse(args, "-e -g -t").has("--pre --hostname-bin") {
			return false
		}
	case "sort":
		o := parse(args, "-o -k -t -S -T --output")
		if a.write(o.values("-o --output")...); o.has("--compress-program") {
			return false
		}
	case "uniq":
		o := parse(args, "-f -s -w")
		a.write(o.from(1)...)
		a.Opaque = a.Opaque || strings.Contains(o.operand(0), wild)
	case "sed":
		if !a.sed(parse(args, "-e -f -l --expression --file")) {
			return false
		}
	case "awk", "gawk", "mawk":
		o := parseLeading(args, "-F -v")
		other := slices.ContainsFunc(o.given, func(given option) bool { return !given.is("-F -v") })
		if other || strings.ContainsAny(o.operand(0), ">|@") || strings.Contains(o.operand(0), "system") {
			return false
		}
	default:
		return false
	}
	// What cannot be known may be an option that writes.
	a.Opaque = a.Opaque || slices.ContainsFunc(args, func(arg string) bool {
		return strings.Contains(arg, unknown) || strings.HasPrefix(arg, wild)
	})
	return true
}

// sed reports whether the scripts surely neither write nor run anything.
func (a *assessor) sed(o options) bool {
	scripts, files := o.values("-e --expression"), o.operands
	if len(files) > 0 && files[0] == "" {
		// The sed of macOS takes -i ''.
		files = files[1:]
	}
	if !o.has("-e --expression -f --file") && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	if o.has("-i --in-place") {
		a.write(files...)
	}
	return !o.has("-f --file") && !slices.ContainsFunc(scripts, func(script string) bool {
		// Only the commands and flags e, w and W act outside, and a lone s command's pattern and replacement hold none.
		if len(script) > 1 && script[0] == 's' && !strings.ContainsAny(script, "\\[\n") {
			if parts := strings.Split(script[2:], script[1:2]); len(parts) == 3 {
				script = parts[2]
			}
		}
		return strings.ContainsAny(script, "ewW")
	})
}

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
	for _, word := range o.operands {
		name := path.Base(word)
		switch {
		case o.has("-r -R --recursive"):
			a.remove("rm -r", word)
		case strings.Contains(word, wild), name == unknown, within(a.path(word), a.place.Workspace+"/.git/objects"):
			a.remove("rm", word)
		default:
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
