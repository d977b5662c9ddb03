// Package risk reads a bash command line, without running it or touching the
// disk, to say what the user should be asked first and what it may write.
//
// It is no boundary: it cannot see into a program, a script file or a symlink.
// The kernel sandbox confines those.
package risk

import (
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxLineBytes = 1 << 20
	// maxDepth bounds compound commands, substitutions, wrappers and function calls within each other.
	maxDepth = 100
	// maxSteps bounds the work on a line, whose loops and functions are read more than once.
	maxSteps        = 100_000
	maxConcerns     = 64
	maxPatternRunes = 200
)

// Category is a kind of danger.
type Category string

// The categories.
const (
	Network   Category = "network"
	Deletion  Category = "deletion"
	Privilege Category = "privilege"
	Sensitive Category = "sensitive"
	Guarded   Category = "guarded"
	Unparsed  Category = "unparsed"
)

// Place is where a line runs. Its paths are absolute, and the line starts in Workspace.
type Place struct {
	Workspace, Home string
	// Writable are the granted folders.
	Writable []string
	// Sensitive reports whether a path holds credentials.
	Sensitive func(absolute string) bool
}

// Concern is one thing to ask the user about.
type Concern struct {
	Category Category
	// Pattern is what a standing approval remembers. It holds words of the
	// command, and when they cannot all be known, a digest of the whole line.
	Pattern string
	// Reason completes "This command ...".
	Reason string
}

// Assessment is what a line shows of itself. It may run once every concern is
// approved. With no Writes, and not Opaque, it changes no file.
type Assessment struct {
	Concerns []Concern
	// Writes are the absolute files and folders that it visibly writes. $TMPDIR counts as /tmp.
	Writes []string
	// Opaque is set when it runs something that may write anywhere.
	Opaque bool
}

type assessor struct {
	Assessment
	scope
	place        Place
	line, digest string
	depth, steps int
	functions    []*function
	// made and fresh are the folders and the repositories that the line creates.
	made, fresh map[string]bool
	// linked is set once a link in the temp folder may lead out of it.
	linked bool
	// riders are the programs and settings that would share a network given to the line.
	riders []string
}

// Assess judges every command in line.
func Assess(line string, place Place) Assessment {
	place.Workspace, place.Home = path.Clean(filepath.ToSlash(place.Workspace)), filepath.ToSlash(place.Home)
	a := &assessor{place: place, line: line, made: map[string]bool{}, fresh: map[string]bool{}}
	a.scope = scope{dir: place.Workspace, params: []string{unknown}, vars: map[string]string{"HOME": place.Home, "TMPDIR": tempDir}}
	if len(line) > maxLineBytes {
		a.unparsed("is longer than 1 MiB")
		return a.Assessment
	}
	a.script(line)
	a.uncalledFunctions()
	if slices.ContainsFunc(a.Concerns, func(c Concern) bool { return c.Category == Network }) {
		for _, rider := range a.riders {
			a.concern(Network, rider, "shares the network with "+shorten(readable(rider)))
		}
	}
	if len(a.Concerns) > maxConcerns {
		a.summarise()
	}
	slices.Sort(a.Writes)
	a.Writes = slices.Compact(a.Writes)
	return a.Assessment
}

// concern records a concern, unless the line has too many of its category to list.
func (a *assessor) concern(category Category, subject, reason string) {
	alike := func(c Concern) bool { return c.Category == category }
	if len(a.Concerns) > maxConcerns && slices.ContainsFunc(a.Concerns, alike) {
		return
	}
	found := Concern{category, a.pattern(category, subject), reason}
	if !slices.ContainsFunc(a.Concerns, func(c Concern) bool { return c.Pattern == found.Pattern }) {
		a.Concerns = append(a.Concerns, found)
	}
}

// summarise leaves one concern of each category, whose pattern fits this line alone.
func (a *assessor) summarise() {
	all := a.Concerns
	a.Concerns = nil
	for _, c := range all {
		a.concern(c.Category, unknown, c.Reason+", among much else")
	}
}

func (a *assessor) pattern(category Category, subject string) string {
	text := readable(subject)
	if short := shorten(text); short != text || varies(subject) {
		if a.digest == "" {
			a.digest = fmt.Sprintf("%.12x", sha256.Sum256([]byte(a.line)))
		}
		text = short + " (line " + a.digest + ")"
	}
	return string(category) + ": " + text
}

func (a *assessor) unparsed(reason string) {
	a.Opaque = true
	a.concern(Unparsed, unknown, reason)
}

// spend takes steps from the line's budget, and reports whether to go on.
func (a *assessor) spend(steps int) bool {
	if a.steps > maxSteps {
		return false
	}
	if a.steps += steps; a.steps > maxSteps || a.depth > maxDepth {
		a.steps = maxSteps + 1
		a.unparsed("is too long or too deeply nested to check")
	}
	return a.steps <= maxSteps
}

// spell writes out a command, with its folder when that is not the workspace.
func (a *assessor) spell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	if a.dir != a.place.Workspace {
		quoted = append(quoted, "(in "+a.show(a.dir)+")")
	}
	return strings.Join(quoted, " ")
}

// quote keeps one word apart from two, and control characters from the user's screen.
func quote(word string) string {
	odd := func(r rune) bool { return r == ' ' || r == '"' || !unicode.IsPrint(r) }
	marked := strings.ContainsAny(word, marks)
	switch {
	case !strings.ContainsFunc(readable(word), odd) && utf8.ValidString(word) && (marked || !strings.ContainsAny(word, "*?[")):
		return word
	case marked:
		return strconv.Quote(readable(word)) + vague
	}
	return strconv.Quote(word)
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxPatternRunes {
		return string(runes[:maxPatternRunes]) + "…"
	}
	return text
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}
