package risk

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (a *assessor) call(c *syntax.CallExpr) string {
	words := a.fields(c.Args...)
	for _, assign := range c.Assigns {
		name, value := a.assign(assign)
		if len(words) > 0 {
			// The assignment lasts for this command only.
			if outer, set := a.vars[name]; set {
				defer func() { a.vars[name] = outer }()
			} else {
				defer func() { delete(a.vars, name) }()
			}
			a.export(name, value)
			a.touch(value)
		}
		a.set(name, value)
	}
	if len(words) == 0 {
		return unknown
	}
	if fallback := a.defaultProgram(c.Args[0]); words[0] == unknown && fallback != nil {
		a.Opaque = true
		words = append(fallback, words[1:]...)
	}
	a.callFunctions(words[0], words[1:])
	return a.run(words)
}

// defaultProgram returns the default of a ${CC:-cc} whose variable the line leaves alone.
func (a *assessor) defaultProgram(word *syntax.Word) []string {
	parts := word.Parts
	if quoted, ok := parts[0].(*syntax.DblQuoted); ok && len(parts) == 1 {
		parts = quoted.Parts
	}
	if len(parts) != 1 {
		return nil
	}
	p, ok := parts[0].(*syntax.ParamExp)
	if !ok || p.Exp == nil || p.Exp.Op != syntax.DefaultUnsetOrNull || p.Exp.Word == nil || p.Excl || !syntax.ValidName(p.Param.Value) {
		return nil
	}
	if _, set := a.vars[p.Param.Value]; set || p.Exp.Word.Lit() == "" {
		return nil
	}
	return strings.Fields(unescape(p.Exp.Word.Lit(), false))
}

// run reads one program or builtin, with its arguments.
func (a *assessor) run(words []string) string {
	a.depth++
	defer func() { a.depth-- }()
	size := 0
	for _, word := range words {
		size += len(word)
	}
	if len(words) == 0 || !a.spend(len(words)+size/16) {
		return unknown
	}
	dir, name := path.Split(words[0])
	if strings.ContainsAny(name, marks) {
		a.unparsed("runs a command whose name cannot be known beforehand")
		return unknown
	}
	// A program from elsewhere gets its namesake's concerns, but not its good name.
	foreign := dir != "" && dir != "/bin/" && dir != "/usr/bin/"
	if foreign {
		a.touch(words[0])
		a.program(words)
	}
	// The disks of macOS ignore letter case.
	name = strings.ToLower(name)
	args := words[1:]
	if !a.wrapper(name, args) && !a.builtin(name, args) {
		a.touchAll(name, args)
		a.privilege(name, words)
		if !a.reader(name, args) && !a.writer(name, words) && !a.network(name, words) && !foreign {
			a.program(words)
		}
	}
	if foreign {
		return unknown
	}
	return a.output(name, args)
}

// program notes something whose doings cannot be seen.
func (a *assessor) program(words []string) {
	a.Opaque = true
	rider := a.spell(words...)
	if a.stdin != "" {
		rider += " < " + vague
	}
	a.riders = append(a.riders, rider)
}

// output is what the few commands print that are often pasted into others.
func (a *assessor) output(name string, args []string) string {
	last := ""
	if len(args) > 0 {
		last = args[len(args)-1]
	}
	switch {
	case name == "pwd":
		return a.dir
	case name == "cat" && len(args) == 0:
		return a.stdin
	case name == "echo" && !strings.HasPrefix(strings.Join(args, ""), "-"):
		return strings.Join(args, " ")
	case name == "which" && len(args) == 1, name == "command" && len(args) == 2 && args[0] == "-v":
		return unknown + "/" + last
	case name == "mktemp":
		return a.mktemp(args)
	case name == "find":
		return found(args)
	case name == "nproc", name == "date" && last == "+%s", name == "seq" && numeric(strings.Join(args, "")):
		return vague
	}
	return unknown
}

func (a *assessor) builtin(name string, args []string) bool {
	switch name {
	case "cd", "pushd":
		a.cd(parse(args, "").operand(0))
	case "popd":
		a.dir = unknown
	case "set":
		o := parseLeading(args, "-o")
		a.errexit = (a.errexit || o.has("-e") || slices.Contains(args, "errexit")) && !slices.Contains(args, "+e")
		if len(o.operands) > 0 {
			a.params = []string{unknown}
		}
		a.Opaque = a.Opaque || o.has("-a")
	case "shift":
		if len(args) > 0 || len(a.params) == 0 || a.params[0] == unknown {
			a.params = []string{unknown}
		} else {
			a.params = a.params[1:]
		}
	case "read", "unset", "mapfile", "readarray", "getopts":
		o := parse(args, "-d -n -N -p -t -u")
		for _, variable := range o.operands {
			a.set(variable, unknown)
		}
		a.Opaque = a.Opaque || name != "read" && name != "unset"
	case "printf":
		a.Opaque = a.Opaque || len(args) > 0 && strings.HasPrefix(args[0], unknown)
		for _, variable := range parseLeading(args, "-v").values("-v") {
			a.set(variable, unknown)
		}
	case "eval":
		a.script(strings.Join(parseLeading(args, "").operands, " "))
	case "trap":
		if o := parseLeading(args, ""); len(o.operands) > 1 && o.operands[0] != "-" {
			a.subscript(o.operands[0])
		}
	case "alias":
		for _, definition := range args {
			_, text, _ := strings.Cut(definition, "=")
			a.subscript(text)
		}
		a.Opaque = true
	case "source", ".":
		a.scriptFile(append([]string{name}, args...), parse(args, "").operand(0))
	case "echo", ":", "true", "false", "exit", "return", "break", "continue", "wait", "jobs", "type", "umask", "ulimit":
	default:
		return false
	}
	return true
}

func (a *assessor) cd(target string) {
	switch target {
	case "":
		target = a.variable("HOME")
	case "-":
		target = unknown
	}
	a.touch(target)
	dir := a.path(target)
	sure := a.errexit || dir == tempDir || a.made[dir] || a.scratch(a.dir+"/x") && !a.astray
	a.dir, a.astray = dir, a.scratch(dir+"/x") && !sure
}
