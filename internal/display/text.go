// Package display writes conversations for people to read in a terminal.
package display

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"orkas/events"
)

// Rewound tells a reader that sync has replaced events which it was shown.
const Rewound = "This conversation went on differently on another device. The history above is now a fork: `orkas sync status` names it."

// Safe makes text harmless to a terminal: a control character other than a
// line end or a tab is shown as an escape instead of being obeyed.
func Safe(text string) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")
	if !strings.ContainsFunc(text, commands) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if commands(r) {
			safe.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// commands reports whether r would move the cursor, start an escape sequence or reorder the line.
func commands(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// Line is the start of text as one safe line of about limit bytes.
func Line(text string, limit int) string { return Safe(events.Headline(text, limit)) }

// IsTerminal reports whether w is one.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func understandsEscapes(w io.Writer) bool { return IsTerminal(w) && os.Getenv("TERM") != "dumb" }

// palette colours text if it is true.
type palette bool

// The colours, as the parameters of a Select Graphic Rendition sequence.
const (
	bold  = "1"
	dim   = "2"
	red   = "31"
	green = "32"
)

func paletteFor(w io.Writer) palette {
	return palette(understandsEscapes(w) && os.Getenv("NO_COLOR") == "")
}

func (p palette) paint(colour, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
