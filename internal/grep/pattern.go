package grep

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
)

const (
	maxPatternSize  = 16 << 10
	maxInstructions = 50_000
)

var errTooManyRepeats = errors.New("the pattern is too large once its repeats are written out: use smaller counts, or + and *")

// pattern is a compiled regexp, shared by the goroutines of a search.
type pattern struct {
	program  *syntax.Prog
	alphabet alphabet
	needles  []needle // every matching line holds one of them; nil if none is known
	keepsCR  bool     // it asks for \r, which is otherwise no part of a CRLF line
}

func compile(text string) (*pattern, error) {
	if text == "" {
		return nil, errors.New("the pattern is empty: write ^ to match every line")
	}
	if len(text) > maxPatternSize {
		return nil, fmt.Errorf("the pattern is over %d KiB: split it into several searches", maxPatternSize>>10)
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, explain(err)
	}
	if spells(parsed, '\n') {
		return nil, errors.New(`the pattern holds a newline, but lines are matched one at a time: search for one of the lines, with $ for its end`)
	}
	if writtenOut(parsed) > 2*maxInstructions {
		return nil, errTooManyRepeats
	}
	parsed = parsed.Simplify()
	program, err := syntax.Compile(parsed)
	if err != nil {
		return nil, explain(err)
	}
	if len(program.Inst) > maxInstructions {
		return nil, errTooManyRepeats
	}
	return &pattern{program, newAlphabet(program), needlesOf(parsed), spells(parsed, '\r')}, nil
}

// writtenOut is roughly how many instructions re compiles to, found without the memory that they take.
func writtenOut(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += writtenOut(sub) * max(1, re.Min, re.Max)
	}
	return size
}

// spells says whether re holds r as a literal.
func spells(re *syntax.Regexp, r rune) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, r) ||
		slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return spells(sub, r) })
}

func explain(err error) error {
	problem, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	startsWith := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(problem.Expr, p) })
	}
	advice := `the syntax is RE2; to match any of \.+*?()|[]{}^$ itself, put a backslash before it`
	switch {
	case startsWith("(?=", "(?!", "(?<=", "(?<!", `\K`):
		advice = `look-around is not supported: match the neighbouring text too, as in foo[^(] for foo(?!\(), or use \b, ^ or $`
	case problem.Code == syntax.ErrInvalidEscape && strings.ContainsAny(problem.Expr, "123456789kg"), startsWith("(?P"):
		advice = `backreferences are not supported: write the group's pattern again, or list the cases, as in "\w*"|'\w*'`
	case problem.Code == syntax.ErrInvalidEscape && startsWith(`\u`):
		advice = `write a code point as \x{00e9}, or the character itself`
	case problem.Code == syntax.ErrInvalidRepeatSize:
		advice = "counts go from the smaller to the larger, and up to 1000, nested ones multiplied"
	case problem.Code == syntax.ErrMissingRepeatArgument:
		advice = "a pattern is a regexp, not a glob: write .* for any text, or a backslash before the character to match it"
	}
	return fmt.Errorf("bad pattern (%s: `%.60s`): %s", problem.Code, problem.Expr, advice)
}
