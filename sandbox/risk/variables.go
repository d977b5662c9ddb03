package risk

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// scope is what is known of a shell's state at one point of the line.
type scope struct {
	dir string
	// astray is set when a cd into the temp folder may have failed, and left the shell among real files.
	astray  bool
	errexit bool
	stdin   string
	params  []string
	vars    map[string]string
}

func (a *assessor) snapshot() scope {
	a.spend(len(a.vars) / 4)
	saved := a.scope
	saved.vars = maps.Clone(a.vars)
	return saved
}

// subshell runs body, and forgets what it did to the scope.
func (a *assessor) subshell(body func() string) string {
	saved := a.snapshot()
	output := body()
	a.scope = saved
	return output
}

// merge keeps what also holds in other, where the line took another path. It reports whether that differs.
func (a *assessor) merge(other scope) (differs bool) {
	if a.dir != other.dir {
		a.dir, differs = unknown, true
	}
	if !slices.Equal(a.params, other.params) {
		a.params, differs = []string{unknown}, true
	}
	a.astray, a.errexit = a.astray || other.astray, a.errexit && other.errexit
	for name, theirs := range other.vars {
		ours, set := a.vars[name]
		switch {
		case !set:
			a.vars[name] = theirs
		case ours == theirs:
		case numeric(ours) && numeric(theirs):
			a.vars[name], differs = vague, true
		default:
			a.vars[name], differs = unknown, true
		}
	}
	return differs
}

func (a *assessor) variable(name string) string {
	if value, set := a.vars[name]; set {
		return value
	}
	switch name {
	case "PWD":
		return a.dir
	case "$", "!", "?", "#", "RANDOM", "SECONDS", "BASHPID", "PPID", "UID":
		return vague
	case "@", "*":
		return strings.Join(a.params, gap)
	}
	n, err := strconv.Atoi(name)
	if err != nil || n < 1 || n > len(a.params) || slices.Contains(a.params[:n], unknown) {
		return unknown
	}
	return a.params[n-1]
}

func (a *assessor) set(name, value string) {
	if strings.Contains(name, "[") || varies(name) || name == "PATH" || name == "BASH_CMDS" || name == "PS4" {
		// A subscript is evaluated, and the others change what a harmless name runs.
		a.Opaque = true
	}
	a.vars[name] = value
}

// export notes a variable that programs will see. Any of them may be steered by it.
func (a *assessor) export(name, value string) {
	if !in(name, "IFS LANG LC_ALL TZ NO_COLOR CI") {
		a.Opaque = true
		a.riders = append(a.riders, quote(name+"="+value))
	}
}

func (a *assessor) assign(assign *syntax.Assign) (name, value string) {
	value = a.text(assign.Value)
	if assign.Name == nil {
		return "", value
	}
	name = assign.Name.Value
	a.arithmetic(assign.Index)
	if assign.Array != nil {
		for _, element := range assign.Array.Elems {
			a.arithmetic(element.Index)
			if element.Value != nil {
				value += strings.Join(a.fields(element.Value), gap) + gap
			}
		}
	}
	switch {
	case assign.Index != nil:
		value = unknown
	case assign.Append || assign.Naked:
		value = a.variable(name) + value
	}
	return name, value
}

func (a *assessor) declare(clause *syntax.DeclClause) {
	exported, plain := clause.Variant.Value == "export", true
	for _, assign := range clause.Args {
		name, value := a.assign(assign)
		switch {
		case name == "" && in(value, "-r -a -A -g -p -f --"):
		case name == "":
			// The other attributes and computed names change values in ways not followed here.
			a.Opaque, plain = true, value == "-x"
			exported = exported || plain
		case !plain:
			a.set(name, unknown)
		default:
			a.set(name, value)
			if exported {
				a.export(name, value)
			}
		}
	}
}

func (a *assessor) parameter(p *syntax.ParamExp) string {
	a.depth++
	defer func() { a.depth-- }()
	if p.Param == nil || !a.spend(1) {
		return unknown
	}
	value := a.variable(p.Param.Value)
	if index, ok := p.Index.(*syntax.Word); p.Index != nil && (!ok || !in(index.Lit(), "@ *")) {
		a.arithmetic(p.Index)
		value = unknown
	} else if p.Index == nil && !in(p.Param.Value, "@ *") {
		value, _, _ = strings.Cut(value, gap)
	}
	switch {
	case p.Excl:
		a.Opaque = true
		value = unknown
	case p.Length:
		value = vague
	}
	switch {
	case p.Slice != nil:
		a.arithmetic(p.Slice.Offset, p.Slice.Length)
	case p.Repl != nil:
		a.text(p.Repl.Orig)
		a.text(p.Repl.With)
	case p.Exp != nil:
		return a.operate(p, value, a.text(p.Exp.Word))
	default:
		return value
	}
	return unknown
}

func (a *assessor) operate(p *syntax.ParamExp, value, operand string) string {
	switch p.Exp.Op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return value
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if value != "" {
			return value
		}
		a.set(p.Param.Value, unknown)
	case syntax.OtherParamOps:
		if operand == "P" {
			a.unparsed("expands a variable as a prompt, which can run commands")
		}
	}
	return unknown
}

// arithmetic reads expressions, in which bash evaluates a variable's text too, subscripts and their commands included.
func (a *assessor) arithmetic(expressions ...syntax.ArithmExpr) {
	for _, expression := range expressions {
		if expression == nil {
			continue
		}
		syntax.Walk(expression, func(node syntax.Node) bool {
			word, ok := node.(*syntax.Word)
			if ok {
				a.number(a.text(word))
			}
			return !ok && a.spend(1)
		})
	}
}

func (a *assessor) number(operand string) {
	if value, set := a.vars[operand]; syntax.ValidName(operand) && (!set || numeric(value)) {
		a.set(operand, vague)
	} else if !numeric(operand) {
		a.Opaque = true
	}
}
