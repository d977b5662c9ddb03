package risk

import (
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
