package risk

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An expanded word is a string in which Unicode noncharacters stand for what only running the line would tell.
const (
	// unknown is any text.
	unknown = "\uFDD0"
	// vague is text that varies but cannot lead out of its folder, such as a process id.
	vague = "\uFDD1"
	// wild comes before a character that the shell takes as a wildcard.
	wild  = "\uFDD2"
	marks = unknown + vague + wild
	// gap is where the shell splits a word.
	gap = "\uFDD3"

	maxBracedBytes = 2 << 10
)

func varies(word string) bool {
	return strings.Contains(word, unknown) || strings.Contains(word, vague)
}

func readable(word string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(word, wild, ""), vague, "…"), unknown, "…")
}

func numeric(word string) bool { return strings.Trim(word, "-0123456789"+vague) == "" }

// fields expands words as the shell does a command's.
func (a *assessor) fields(words ...*syntax.Word) []string {
	fields := make([]string, 0, len(words))
	for _, word := range words {
		for _, parts := range a.braces(word) {
			text := a.join(parts, false)
			if !strings.Contains(text, gap) && (text != "" || slices.ContainsFunc(parts, isQuoted)) {
				fields = append(fields, text)
				continue
			}
			a.spend(strings.Count(text, gap))
			fields = slices.AppendSeq(fields, strings.FieldsFuncSeq(text, func(r rune) bool { return string(r) == gap }))
		}
	}
	return fields
}

func isQuoted(part syntax.WordPart) bool {
	switch part.(type) {
	case *syntax.SglQuoted, *syntax.DblQuoted:
		return true
	}
	return false
}

// text expands a word that the shell does not split, such as a variable's value.
func (a *assessor) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return strings.ReplaceAll(a.join(word.Parts, false), gap, " ")
}

func (a *assessor) braces(word *syntax.Word) [][]syntax.WordPart {
	opens := func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return ok && strings.Contains(lit.Value, "{")
	}
	split := *word
	if slices.ContainsFunc(word.Parts, opens) {
		if word.End().Offset()-word.Pos().Offset() > maxBracedBytes {
			a.spend(maxSteps)
			return nil
		}
		syntax.SplitBraces(&split)
	}
	return a.alternatives(split.Parts)
}

func (a *assessor) alternatives(parts []syntax.WordPart) (all [][]syntax.WordPart) {
	for i, part := range parts {
		brace, ok := part.(*syntax.BraceExp)
		if !ok || brace.Sequence {
			continue
		}
		for _, choice := range brace.Elems {
			if a.spend(len(parts)) {
				all = append(all, a.alternatives(slices.Concat(parts[:i], choice.Parts, parts[i+1:]))...)
			}
		}
		return all
	}
	return [][]syntax.WordPart{parts}
}

func (a *assessor) join(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for i, part := range parts {
		piece := a.part(part, quoted)
		if lit, ok := part.(*syntax.Lit); ok && i == 0 && !quoted {
			piece = a.tilde(lit.Value, piece)
		}
		if !a.spend(1 + len(piece)/64) {
			return unknown
		}
		if len(parts) == 1 {
			return piece
		}
		text.WriteString(piece)
	}
	return text.String()
}

// tilde expands a leading ~, also after NAME=.
func (a *assessor) tilde(source, piece string) string {
	before, after, found := strings.Cut(piece, "~")
	name, assigns := strings.CutSuffix(before, "=")
	if !found || !strings.HasPrefix(source, before+"~") || before != "" && (!assigns || !syntax.ValidName(name)) {
		return piece
	}
	user, _, _ := strings.Cut(after, "/")
	switch {
	case user == "" || strings.HasSuffix(a.place.Home, "/"+user):
		return before + a.variable("HOME") + after[len(user):]
	case user == "+":
		return before + a.dir + after[1:]
	}
	return before + unknown + after[len(user):]
}

func (a *assessor) part(part syntax.WordPart, quoted bool) string {
	switch part := part.(type) {
	case *syntax.Lit:
		return unescape(part.Value, quoted)
	case *syntax.SglQuoted:
		if part.Dollar {
			return unescapeC(part.Value)
		}
		return part.Value
	case *syntax.DblQuoted:
		return a.join(part.Parts, true)
	case *syntax.ParamExp:
		return a.split(a.parameter(part), quoted)
	case *syntax.CmdSubst:
		return a.split(strings.TrimRight(a.subshell(func() string { return a.list(part.Stmts) }), "\n"), quoted)
	case *syntax.ProcSubst:
		a.subshell(func() string {
			a.stdin = unknown
			return a.list(part.Stmts)
		})
		return "/dev/fd/63"
	case *syntax.ArithmExp:
		a.arithmetic(part.X)
		return vague
	case *syntax.BraceExp:
		return vague
	case *syntax.ExtGlob:
		if strings.Contains(part.Pattern.Value, "$(") || strings.Contains(part.Pattern.Value, "`") {
			a.unparsed("runs a command inside a pattern")
		}
		return wild + "*" + vague
	}
	return unknown
}

// split marks the gaps and wildcards in the result of an expansion.
func (a *assessor) split(value string, quoted bool) string {
	if quoted {
		return value
	}
	if _, changed := a.vars["IFS"]; changed {
		return unknown
	}
	for _, space := range []string{" ", "\t", "\n"} {
		value = strings.ReplaceAll(value, space, gap)
	}
	return markWild(value)
}

func markWild(pattern string) string {
	for _, special := range []string{"*", "?", "["} {
		pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, wild+special, special), special, wild+special)
	}
	return pattern
}

func unescape(source string, quoted bool) string {
	if !strings.ContainsAny(source, `\*?[`) || source == "[" {
		return source
	}
	var text strings.Builder
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\' && i+1 < len(source) && (!quoted || strings.IndexByte("$`\"\\", source[i+1]) >= 0):
			i++
		case !quoted && (c == '*' || c == '?' || c == '['):
			text.WriteString(wild)
		}
		text.WriteByte(source[i])
	}
	return text.String()
}

// unescapeC reads the inside of $'...'. Go has most of its escapes, and the rest stay unknown.
func unescapeC(source string) string {
	var text strings.Builder
	for source != "" {
		r, _, rest, err := strconv.UnquoteChar(source, '\'')
		if err != nil || r == 0 {
			return text.String() + unknown
		}
		text.WriteRune(r)
		source = rest
	}
	return text.String()
}
