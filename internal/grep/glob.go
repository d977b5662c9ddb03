package grep

import (
	"context"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"orkas/internal/tree"
)

const (
	maxGlobSize    = 4 << 10
	maxGlobChoices = 1000 // that its braces multiply out to
)

// glob chooses among the paths below a folder.
type glob struct {
	start    string // the folder, relative to the root
	pattern  string
	negated  bool
	anchored bool // it matches the path from start, not only the last name
}

// parseGlob moves start into the folders that text begins with. That saves
// walking the others, and finds files in an ignored folder that text names.
func parseGlob(root *os.Root, start, text string) (glob, error) {
	g := glob{start: path.Clean(start)}
	switch {
	case len(text) > maxGlobSize || choices(text) > maxGlobChoices:
		return g, fmt.Errorf("the glob is over %d KiB or %d choices: split it into several searches", maxGlobSize>>10, maxGlobChoices)
	case !doublestar.ValidatePattern(text):
		return g, fmt.Errorf(`bad glob %q: close each [ and {, or put a backslash before it to match it; an example is src/**/*.{ts,tsx}`, text)
	}
	text, g.negated = strings.CutPrefix(text, "!")
	if strings.HasSuffix(text, "/") {
		text += "**"
	}
	g.anchored = strings.Contains(text, "/")
	g.pattern = strings.TrimLeft(strings.TrimPrefix(text, "./"), "/")
	if rest, repeats := strings.CutPrefix(g.pattern, g.start+"/"); repeats {
		if _, err := root.Lstat(path.Join(g.start, g.start)); err != nil {
			g.pattern = rest // it was written from the root
		}
	}
	if !g.negated {
		base, rest := doublestar.SplitPattern(g.pattern)
		g.start, g.pattern = path.Join(g.start, base), rest
	}
	return g, nil
}

// choices counts the ways through the braces of text, stopping soon after maxGlobChoices.
func choices(text string) int {
	type group struct{ earlier, current int } // the ways through its alternatives
	open := []group{{0, 1}}
	for i := 0; i < len(text); i++ {
		last := len(open) - 1
		switch inner := &open[last]; {
		case text[i] == '\\':
			i++
		case text[i] == '{':
			open = append(open, group{0, 1})
		case text[i] == ',' && last > 0:
			*inner = group{inner.earlier + inner.current, 1}
		case text[i] == '}' && last > 0:
			open = open[:last]
			if open[last-1].current *= inner.earlier + inner.current; open[last-1].current > maxGlobChoices {
				return open[last-1].current
			}
		}
	}
	return open[0].current
}

func (g glob) matches(relative string) bool {
	if g.pattern == "" {
		return true
	}
	if !g.anchored {
		relative = path.Base(relative)
	} else {
		relative = strings.TrimPrefix(relative, g.start+"/")
	}
	return doublestar.MatchUnvalidated(g.pattern, relative) != g.negated
}

// walk visits what text matches, and counts in left what the walk left out, in place of options.Ignored and Unreadable.
func walk(ctx context.Context, root *os.Root, options tree.Options, text string, left *tally, visit func(tree.Entry)) error {
	g, err := parseGlob(root, options.Start, text)
	if err != nil {
		return err
	}
	options.Start = g.start
	options.Ignored = func(relative string, folder bool) {
		if folder || g.matches(relative) {
			left.ignored.Add(1)
		}
	}
	options.Unreadable = func(_ string, err error) {
		left.unreadable.Add(1)
		left.once.Do(func() { left.cause = err.Error() })
	}
	return tree.Walk(ctx, root, options, func(entry tree.Entry) error {
		if g.matches(entry.Path) {
			visit(entry)
		}
		return nil
	})
}
