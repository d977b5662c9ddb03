package chat

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"orkas/internal/display"
)

// reach is about how far from the cursor text is laid out, so that a large paste does not slow each key.
const reach = 4 << 10

// editor is text of several lines, with a cursor at a byte between two characters.
type editor struct {
	text   string
	cursor int
}

func (e *editor) set(text string) { e.text, e.cursor = text, len(text) }

// replace puts text in place of what lies between the cursor and another byte.
func (e *editor) replace(other int, text string) {
	from, to := min(other, e.cursor), max(other, e.cursor)
	e.text, e.cursor = e.text[:from]+text+e.text[to:], from+len(text)
}

// edit does what a key does to text, as in a shell.
func (e *editor) edit(key, typed string) {
	before, after := e.text[:e.cursor], e.text[e.cursor:]
	start := strings.LastIndexByte(before, '\n') + 1
	rest, _, _ := strings.Cut(after, "\n")
	inWord := func(r rune) bool { return !unicode.IsSpace(r) }
	word := len(strings.TrimRightFunc(strings.TrimRightFunc(before, unicode.IsSpace), inWord))
	next, _ := ansi.FirstGraphemeCluster(after, ansi.GraphemeWidth)
	switch key {
	case "left", "ctrl+b":
		e.cursor = e.previous()
	case "right", "ctrl+f":
		e.cursor += len(next)
	case "alt+left", "ctrl+left", "alt+b":
		e.cursor = word
	case "alt+right", "ctrl+right", "alt+f":
		e.cursor = len(e.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(after, unicode.IsSpace), inWord))
	case "home", "ctrl+a":
		e.cursor = start
	case "end", "ctrl+e":
		e.cursor += len(rest)
	case "backspace", "shift+backspace", "ctrl+h":
		// A Thai vowel or tone mark was typed by itself, and so is taken back by itself.
		if r, size := utf8.DecodeLastRuneInString(before); unicode.Is(unicode.Thai, r) {
			e.replace(e.cursor-size, "")
		} else {
			e.replace(e.previous(), "")
		}
	case "delete", "ctrl+d":
		e.replace(e.cursor+len(next), "")
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		e.replace(word, "")
	case "ctrl+u":
		e.replace(start, "")
	case "ctrl+k":
		e.replace(e.cursor+len(rest), "")
	case "shift+enter", "alt+enter", "ctrl+j":
		e.replace(e.cursor, "\n")
	default:
		e.replace(e.cursor, typed)
	}
}

// origin is where layout starts: at the start of a line, unless the line is very long.
func (e *editor) origin() int {
	at := max(e.cursor/reach-1, 0) * reach
	if end := strings.IndexByte(e.text[at:max(at, e.cursor-reach/2)], '\n'); at > 0 && end >= 0 {
		return at + end + 1
	}
	for at > 0 && !utf8.RuneStart(e.text[at]) {
		at--
	}
	return at
}

func (e *editor) previous() int {
	for at := e.origin(); ; {
		cluster, _ := ansi.FirstGraphemeCluster(e.text[at:e.cursor], ansi.GraphemeWidth)
		if at+len(cluster) == e.cursor {
			return at
		}
		at += len(cluster)
	}
}

// place is where a byte at which the cursor can stand is drawn.
type place struct{ at, x, y int }

// layout returns the safe rows around the cursor, their places, and the cursor's own.
func (e *editor) layout(r ruler) (rows []string, places []place, cursor place) {
	row, x := "", 0
	for at := e.origin(); ; {
		cluster, _ := ansi.FirstGraphemeCluster(e.text[at:], r.method)
		drawn := strings.TrimSuffix(strings.ReplaceAll(display.Safe(cluster), "\t", tab), "\n")
		cells := r.method.StringWidth(drawn)
		if x+max(cells, 1) > r.width && x > 0 {
			rows, row, x = append(rows, row), "", 0
		}
		if places = append(places, place{at, x, len(rows)}); at <= e.cursor {
			cursor = places[len(places)-1]
		}
		if cluster == "" || at > e.cursor+reach {
			return append(rows, row), places, cursor
		}
		if at, row, x = at+len(cluster), row+drawn, x+cells; strings.HasSuffix(cluster, "\n") {
			rows, row, x = append(rows, row), "", 0
		}
	}
}

// climb moves the cursor by one row, and reports whether there was one.
func (e *editor) climb(r ruler, by int) (moved bool) {
	_, places, cursor := e.layout(r)
	for _, p := range places {
		if p.y == cursor.y+by && p.x <= cursor.x {
			e.cursor, moved = p.at, true
		}
	}
	return moved
}

// view returns at most limit rows, and where in them the cursor is.
func (e *editor) view(r ruler, limit int) (rows []string, x, y int) {
	rows, _, cursor := e.layout(r)
	top := max(min(cursor.y-limit/2, len(rows)-limit), 0)
	return rows[top:min(top+limit, len(rows))], cursor.x, cursor.y - top
}
