package risk

import (
	"slices"
	"strings"
)

// wrapper reads a program that starts another, or runs shell text.
func (a *assessor) wrapper(name string, args []string) bool {
	leading := func(valued string) options { return parseLeading(args, valued) }
	switch name {
	case "command":
		if o := leading(""); !o.has("-v -V") {
			a.run(o.operands)
		}
	case "builtin", "exec":
		a.run(leading("-a").operands)
	case "nice", "nohup", "setsid", "stdbuf", "ionice", "busybox", "caffeinate":
		a.child(leading("-n -c -i -o -e --adjustment --class").operands)
	case "time":
		o := leading("-f -o --format --output")
		a.write(o.values("-o --output")...)
		a.child(o.operands)
	case "timeout", "taskset", "chrt":
		a.child(leading("-k -s --kill-after --signal").from(1))
	case "flock":
		o := leading("-w -E --timeout --conflict-exit-code")
		if a.write(o.operand(0)); in(o.operand(1), "-c --command") {
			a.subscript(o.operand(2))
		} else {
			a.child(o.from(1))
		}
	case "watch":
		a.subscript(strings.Join(leading("-n --interval").operands, " "))
	case "env":
		a.env(leading("-u -C -S --unset --chdir --split-string"))
	case "sudo", "doas", "pkexec":
		a.privilege(name, append([]string{name}, args...))
		a.Opaque = true
		a.env(options{operands: leading("-u -g -p -C -D -h -R -T -U --user --group").operands})
	case "xargs":
		a.xargs(leading("-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"))
	case "sh", "bash", "dash", "zsh", "ksh", "ash", "mksh", "fish":
		a.shell(name, args)
	default:
		return false
	}
	return true
}

func (a *assessor) child(words []string) { a.subshell(func() string { return a.run(words) }) }

func (a *assessor) subscript(text string) {
	a.subshell(func() string {
		a.script(text)
		return unknown
	})
}

func (a *assessor) env(o options) {
	a.subshell(func() string {
		for _, dir := range o.values("-C --chdir") {
			a.dir = a.path(dir)
		}
		words := o.operands
		for ; len(words) > 0 && (words[0] == "-" || strings.Contains(words[0], "=")); words = words[1:] {
			name, value, _ := strings.Cut(words[0], "=")
			a.touch(value)
			a.set(name, value)
			a.export(name, value)
		}
		if split := o.values("-S --split-string"); len(split) > 0 {
			a.params = words
			a.script("env " + strings.Join(split, " ") + ` "$@"`)
			return unknown
		}
		return a.run(words)
	})
}

func (a *assessor) xargs(o options) {
	if len(o.operands) == 0 {
		return
	}
	items := strings.Fields(a.stdin)
	if len(items) == 0 || o.has("-a --arg-file -d --delimiter") || strings.ContainsAny(a.stdin, `'"\`) {
		items = []string{unknown}
	}
	a.touch(o.values("-a --arg-file")...)
	words := slices.Concat(o.operands, items)
	if o.has("-I -i --replace") {
		placeholder, item := strings.Join(o.values("-I --replace"), ""), unknown
		if placeholder == "" {
			placeholder = "{}"
		}
		if len(items) == 1 {
			item = items[0]
		}
		words = a.substitute(o.operands, placeholder, item)
	}
	a.child(words)
}

func (a *assessor) substitute(words []string, placeholder, item string) (replaced []string) {
	for _, word := range words {
		if !a.spend(strings.Count(word, placeholder) * len(item) / 64) {
			return nil
		}
		replaced = append(replaced, strings.ReplaceAll(word, placeholder, item))
	}
	return replaced
}

func (a *assessor) shell(name string, args []string) {
	flags := slices.Clone(args)
	for i, arg := range flags {
		if len(arg) == 2 && arg[0] == '+' {
			flags[i] = "-" + arg[1:]
		}
	}
	o := parseLeading(flags, "-o -O --rcfile --init-file")
	// Other shells, and start-up files, do what is not followed here.
	a.Opaque = a.Opaque || !in(name, "sh bash dash") || o.has("-l -i --login")
	a.subshell(func() string {
		a.errexit = o.has("-e")
		switch {
		case o.has("-n --version --help") && !slices.Contains(args, "+n"):
		case o.has("-c"):
			a.params = o.from(2)
			a.vars["0"] = o.operand(1)
			a.script(o.operand(0))
		case o.has("-s") || o.operand(0) == "" || o.operand(0) == "-":
			a.params = []string{unknown}
			a.scriptFile([]string{name}, "/dev/stdin")
		default:
			a.scriptFile(append([]string{name}, args...), o.operand(0))
		}
		return unknown
	})
}

// scriptFile reads a script that comes from a pipe. One on disk is a program like any other.
func (a *assessor) scriptFile(words []string, file string) {
	switch {
	case file == "/dev/stdin":
		text := a.stdin
		a.stdin, a.Opaque = "", a.Opaque || text == ""
		a.script(text)
	case strings.HasPrefix(file, "/dev/"), strings.HasPrefix(file, "/proc/"):
		a.script(unknown)
	default:
		a.touch(words[1:]...)
		a.program(words)
	}
}
