// Package markup finds what Orkas acts on in chat text, which is Markdown:
// mentions and the hand-back marker. Neither counts inside code or a quotation.
package markup

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Place is where a line stands in relation to fenced code.
type Place int

// The places.
const (
	Outside Place = iota
	Fence
	Fenced
)

// Lines returns the lines of text, each with its place.
func Lines(text string) iter.Seq2[string, Place] {
	return func(yield func(string, Place) bool) {
		fence := ""
		for line := range strings.Lines(text) {
			trimmed, place := strings.TrimSpace(line), Outside
			switch opening := fenceOf(trimmed); {
			case fence == "" && opening != "":
				fence, place = opening, Fence
			case fence != "" && opening == trimmed && strings.HasPrefix(opening, fence):
				fence, place = "", Fence
			case fence != "":
				place = Fenced
			}
			if !yield(line, place) {
				return
			}
		}
	}
}

// pieces splits text into runs, each with whether it is prose rather than code or a block quotation.
func pieces(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		paragraph := false // indented code cannot interrupt one
		for line, place := range Lines(text) {
			trimmed, indented := strings.TrimSpace(line), strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
			quoted := place != Outside || strings.HasPrefix(trimmed, ">") || indented && !paragraph
			paragraph = !quoted && trimmed != ""
			if quoted && !yield(line, false) || !quoted && !inlinePieces(line, yield) {
				return
			}
		}
	}
}

func fenceOf(line string) string {
	for _, mark := range []string{"`", "~"} {
		if rest := strings.TrimLeft(line, mark); len(line)-len(rest) >= 3 && !strings.Contains(rest, "`") {
			return line[:len(line)-len(rest)]
		}
	}
	return ""
}

func inlinePieces(line string, yield func(string, bool) bool) bool {
	for {
		start := strings.IndexByte(line, '`')
		if start < 0 {
			return line == "" || yield(line, true)
		}
		inside := strings.TrimLeft(line[start:], "`")
		_, after, closed := strings.Cut(inside, line[start:len(line)-len(inside)])
		if !closed {
			return yield(line, true)
		}
		if !yield(line[:start], true) || !yield(line[start:len(line)-len(after)], false) {
			return false
		}
		line = after
	}
}

const handBackMarker = "<handback />"

var handBackSpellings = []string{handBackMarker, "<handback/>"}

// HandBack returns a reply without the marker that ends it, and whether it had one.
func HandBack(reply string) (text string, handedBack bool) {
	trimmed := strings.TrimRight(reply, " \t\r\n")
	at := slices.IndexFunc(handBackSpellings, func(marker string) bool { return strings.HasSuffix(trimmed, marker) })
	if at < 0 {
		return reply, false
	}
	for _, prose := range pieces(trimmed) {
		handedBack = prose
	}
	text = strings.TrimSuffix(trimmed, handBackSpellings[at])
	// A quotation mark that opens just before it, or a backslash, only mentions it.
	last, size := utf8.DecodeLastRuneInString(text)
	opens := len(text) == size || strings.ContainsAny(text[len(text)-size-1:len(text)-size], " \n")
	if !handedBack || strings.ContainsRune("\\`“‘「(", last) && (last != '`' || opens) || strings.ContainsRune(`"'`, last) && opens {
		return reply, false
	}
	return strings.TrimRight(text, " \t\r\n"), true
}

// Undecided returns the end of a reply so far that may yet turn out to be the marker, and so is not to be shown.
func Undecided(text string) string {
	if at := strings.LastIndexByte(text, '<'); at >= 0 {
		tail := text[at:]
		if slices.ContainsFunc(handBackSpellings, func(marker string) bool {
			return strings.HasPrefix(marker, tail) || strings.TrimRight(tail, " \t\r\n") == marker
		}) {
			return tail
		}
	}
	return ""
}

// Addressee returns which of the names, all in lower case, a message is for: the
// one that it starts by mentioning, or else the only one that its first line
// mentions. Further down a message may well be pasted text.
func Addressee(message string, names []string) string {
	message, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
	var mentioned []string
	first := true
	for piece, prose := range pieces(message) {
		for at := 0; prose && at < len(piece); at++ {
			if piece[at] != '@' || endsInWord(piece[:at]) {
				continue
			}
			name := nameAt(piece[at+1:], names)
			if name != "" && first && at == 0 {
				return name
			} else if name != "" && !slices.Contains(mentioned, name) {
				mentioned = append(mentioned, name)
			}
		}
		first = false
	}
	if len(mentioned) == 1 {
		return mentioned[0]
	}
	return ""
}

// endsInWord is false after the scripts that are written without spaces.
func endsInWord(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return unicode.In(last, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Digit) || strings.ContainsRune("_-./+%\\@\"'`", last)
}

// nameAt returns the longest name that text starts with, unless it goes on as a longer name, a host or a path.
func nameAt(text string, names []string) (longest string) {
	for _, name := range names {
		if len(name) <= len(longest) || len(text) < len(name) || !strings.EqualFold(text[:len(name)], name) {
			continue
		}
		rest := text[len(name):] + "  "
		if !inName(rest[0]) && rest[0] != '/' && rest[0] != '@' && (rest[0] != '.' || !inName(rest[1])) {
			longest = name
		}
	}
	return longest
}

func inName(b byte) bool {
	return b == '_' || b == '-' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
