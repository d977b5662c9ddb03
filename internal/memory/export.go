package memory

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Origin says who wrote an entry, and where.
func (e Entry) Origin() string {
	origin := cmp.Or(e.Author, "unknown")
	if e.Conversation != "" {
		origin += " in " + e.Conversation
	}
	if !e.Edited.IsZero() {
		origin += ", edited"
	}
	return origin
}

// Markdown is every entry, for people to read.
func (s Store) Markdown() (string, error) {
	shelves, err := s.Shelves(true)
	var text strings.Builder
	text.WriteString("# Memory\n")
	for _, shelf := range shelves {
		for i, e := range shelf.Entries {
			if i == 0 || e.Older != shelf.Entries[i-1].Older {
				fmt.Fprintf(&text, "\n## %s of %s\n\n", map[bool]string{false: "Current entries", true: "Older entries"}[e.Older], Title(e.Owner))
			}
			fmt.Fprintf(&text, "- %s\n  (%s, %s, by %s)\n", strings.ReplaceAll(e.Text, "\n", "\n  "), e.ID, e.Written.Format(time.DateOnly), e.Origin())
		}
	}
	return text.String(), err
}
