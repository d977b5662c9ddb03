package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"go.yaml.in/yaml/v4"
)

// Problem is a fault in one of the user's files.
type Problem struct {
	Path  string
	Line  int
	Cause string
}

func (p *Problem) Error() string { return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Cause) }

// typeNames says in the user's words what a setting of each Go type takes.
var typeNames = map[string]string{
	"int": "a whole number", "float64": "a number", "bool": "true or false",
	"string": "text in quotes", "[]string": `a list, such as ["A", "B"]`,
}

func tomlProblem(path string, text []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := &unknown.Errors[0]
		line, _ := first.Position()
		return &Problem{path, line, fmt.Sprintf("unknown setting %q: correct or remove it", strings.Join(first.Key(), "."))}
	}
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", path, err)
	}
	line, _ := bad.Position()
	cause := strings.TrimPrefix(bad.Error(), "toml: ")
	if strings.HasPrefix(cause, "cannot decode") {
		goType := strings.TrimPrefix(cause[strings.LastIndexByte(cause, ' ')+1:], "*")
		cause = "the value must be " + cmp.Or(typeNames[goType], "a table of settings")
	} else if strings.HasSuffix(cause, "at start of value") {
		cause += ": put quotes around text"
	}
	return syntaxProblem(path, string(text), line, cause)
}

func yamlProblem(path, text string, err error) error {
	line, cause := 0, err.Error()
	if bad, ok := errors.AsType[*yaml.LoadError](err); ok {
		// The context is where an unclosed bracket or quote was opened.
		line, cause = cmp.Or(bad.ContextMark.Line, bad.Mark.Line), bad.Message
		if strings.Contains(bad.ContextMsg, "block") {
			line = bad.Mark.Line
		}
	}
	return syntaxProblem(path, text, line,
		"the front matter is not valid YAML ("+cause+"): check the indentation, and put quotes around a value that has a colon or a bracket")
}

// syntaxProblem names a character that cannot be seen in an editor, if the
// line has one, in place of the parser's cause. Line 0 is any line.
func syntaxProblem(path, text string, line int, cause string) error {
	for i, content := range strings.Split(text, "\n") {
		for _, r := range strings.TrimSuffix(content, "\r") {
			if (line == 0 || line == i+1) && r != '\t' && !unicode.IsPrint(r) {
				return &Problem{path, i + 1, fmt.Sprintf("this line has the invisible character %U: type it again, with plain spaces and line ends", r)}
			}
		}
	}
	return &Problem{path, max(line, 1), cause}
}

// lineOf returns the line of a TOML document that sets key.
func lineOf(text []byte, key []string) int {
	var parser unstable.Parser
	parser.Reset(text)
	var table []string
	lineAt := func(offset int) int { return bytes.Count(text[:offset], []byte("\n")) + 1 }
	for parser.NextExpression() {
		expression := parser.Expression()
		var path []string
		at := 0
		for parts := expression.Key(); parts.Next(); {
			path, at = append(path, string(parts.Node().Data)), int(parts.Node().Raw.Offset)
		}
		if expression.Kind != unstable.KeyValue {
			if table = path; slices.Equal(table, key) {
				return lineAt(at)
			}
			continue
		}
		// One may be the start of the other: an inline table, or a dotted key.
		path = slices.Concat(table, path)
		if shared := min(len(path), len(key)); slices.Equal(path[:shared], key[:shared]) {
			return lineAt(at)
		}
	}
	return 1
}

// countKeys counts each part of each key in a TOML document, up to its first fault of syntax.
func countKeys(text []byte) (keys int) {
	var count func(*unstable.Node)
	count = func(node *unstable.Node) {
		if node.Kind == unstable.Key {
			keys++
		}
		for children := node.Children(); children.Next(); {
			count(children.Node())
		}
	}
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		count(parser.Expression())
	}
	return keys
}
