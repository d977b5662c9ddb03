package risk

import (
	"slices"
	"strings"
)

// in reports whether word is in a list whose items are set apart by single spaces.
func in(word, list string) bool {
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return word != ""
		}
	}
	return false
}

type option struct{ name, value string }

// options is a command's arguments as getopt reads them.
type options struct {
	given    []option
	operands []string
}

// parse reads options anywhere among args. Those listed in valued take a value.
func parse(args []string, valued string) options { return scan(args, valued, false) }

// parseLeading reads options up to the first operand, as a program that starts another does.
func parseLeading(args []string, valued string) options { return scan(args, valued, true) }

func scan(args []string, valued string, leading bool) (o options) {
	for i := 0; i < len(args); i++ {
		add := func(name, value string, attached bool) {
			if !attached && i+1 < len(args) && in(name, valued) {
				i++
				value = args[i]
			}
			o.given = append(o.given, option{name, value})
		}
		switch arg := args[i]; {
		case arg == "--":
			o.operands = append(o.operands, args[i+1:]...)
			return o
		case strings.HasPrefix(arg, "--"):
			add(strings.Cut(arg, "="))
		case len(arg) > 1 && arg[0] == '-':
			for j := 1; j < len(arg); j++ {
				name := "-" + arg[j:j+1]
				if in(name, valued) {
					add(name, arg[j+1:], j+1 < len(arg))
					break
				}
				add(name, "", true)
			}
		case leading:
			o.operands = args[i:]
			return o
		default:
			o.operands = append(o.operands, arg)
		}
	}
	return o
}

// is reports whether the option is one of names, or a long one cut short.
func (o option) is(names string) bool {
	for name := range strings.SplitSeq(names, " ") {
		if name == o.name || len(o.name) > 2 && strings.HasPrefix(name, o.name) {
			return true
		}
	}
	return false
}

func (o options) has(names string) bool {
	return slices.ContainsFunc(o.given, func(given option) bool { return given.is(names) })
}

func (o options) values(names string) (values []string) {
	for _, given := range o.given {
		if given.is(names) {
			values = append(values, given.value)
		}
	}
	return values
}

// operand is empty past the last one.
func (o options) operand(i int) string {
	if i < len(o.operands) {
		return o.operands[i]
	}
	return ""
}

// from returns the operands from the i-th on.
func (o options) from(i int) []string { return o.operands[min(i, len(o.operands)):] }
