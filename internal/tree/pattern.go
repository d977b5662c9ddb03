package tree

import (
	"strings"
	"sync"
)

// pattern is a line of an ignore file. Like git, it compares bytes, not characters.
type pattern struct {
	segments   []segment
	negated    bool
	folderOnly bool
	anchored   bool // it matches the whole path, not only the last name
}

// segment matches one name. Nil stands for "**": any number of names.
type segment []token

// token matches one byte of a set. Nil stands for "*": any number of bytes.
type token = *byteSet

// These tokens are shared, since a set takes 32 times the byte that spells it.
var (
	anyByte  = byteSet{1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1}
	literals = sync.OnceValue(func() *[256]byteSet {
		var sets [256]byteSet
		for c := range sets {
			sets[c].add(byte(c), byte(c))
		}
		return &sets
	})
)

func parsePatterns(text string) []pattern {
	var patterns []pattern
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		if p, ok := parsePattern(trimSpaces(strings.TrimSuffix(line, "\r"))); ok {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// trimSpaces removes the trailing spaces that no backslash escapes.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	return line[:min(len(line), len(trimmed)+backslashes%2)]
}

// parsePattern refuses comments and malformed lines, which match nothing.
func parsePattern(line string) (p pattern, ok bool) {
	if line == "" || line[0] == '#' {
		return p, false
	}
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.folderOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")
	for more := true; more; {
		var s segment
		rest := strings.TrimLeft(line, "*")
		stars := len(line) - len(rest)
		if s, line, more, ok = parseSegment(line); !ok {
			return p, false
		}
		switch {
		case !p.anchored || stars < 2 || len(s) > stars:
			p.segments = append(p.segments, s)
		case strings.HasPrefix(rest, "/"):
			p.segments = append(p.segments, nil)
		default: // at the end, "**" takes at least one name
			p.segments = append(p.segments, s, nil)
		}
	}
	return p, true
}

// parseSegment reads up to a slash, and says whether there was one.
func parseSegment(text string) (s segment, rest string, slash, ok bool) {
	s = segment{}
	for text != "" {
		var c byte
		escaped := text[0] == '\\'
		if c, text, ok = cutByte(text); !ok {
			return nil, "", false, false
		}
		var set token
		switch {
		case c == '/':
			return s, text, true, true
		case escaped || !strings.ContainsRune("*?[", rune(c)):
			set = &literals()[c]
		case c == '*':
		case c == '?':
			set = &anyByte
		default:
			set = new(byteSet)
			if text, ok = set.parseBracket(text); !ok {
				return nil, "", false, false
			}
		}
		s = append(s, set)
	}
	return s, "", false, true
}

// cutByte takes the first byte of text, or the second if the first is a backslash.
func cutByte(text string) (c byte, rest string, ok bool) {
	if text = strings.TrimPrefix(text, `\`); text == "" {
		return 0, "", false
	}
	return text[0], text[1:], true
}

func (p *pattern) matches(names []string, folder bool) bool {
	if p.folderOnly && !folder {
		return false
	}
	if !p.anchored {
		return p.segments[0].matches(names[len(names)-1])
	}
	return matchWild(len(p.segments), len(names),
		func(i int) bool { return p.segments[i] == nil },
		func(i, j int) bool { return p.segments[i].matches(names[j]) })
}

func (s segment) matches(name string) bool {
	// Most names fail on their last byte, as against "*.log".
	if len(s) == 0 || s[len(s)-1] != nil && !s[len(s)-1].has(name[len(name)-1]) {
		return false
	}
	return matchWild(len(s), len(name),
		func(i int) bool { return s[i] == nil },
		func(i, j int) bool { return s[i].has(name[j]) })
}

// matchWild matches items against parts, of which a wild one takes any number.
// Only the latest wild part is ever retried, so the time is at most parts × items.
func matchWild(parts, items int, wild func(part int) bool, accepts func(part, item int) bool) bool {
	part, item, retryPart, retryItem := 0, 0, -1, 0
	for part < parts || item < items {
		switch {
		case part < parts && wild(part):
			part++
			retryPart, retryItem = part, item
		case part < parts && item < items && accepts(part, item):
			part++
			item++
		case retryPart >= 0 && retryItem < items:
			retryItem++
			part, item = retryPart, retryItem
		default:
			return false
		}
	}
	return true
}
