package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"orkas/internal/recall"
)

// maxEmbedded entries are searched by meaning too. No vector is kept, so each search embeds them all.
const maxEmbedded = 500

// Found has the entries that match, best first. Note says if they were sought by keyword or by meaning alone.
type Found struct {
	Entries []Entry `json:"entries"`
	Note    string  `json:"note,omitempty"`
}

// search leaves out the withheld entries, which must reach no embedding model either.
func (s Store) search(ctx context.Context, entries []Entry, query string) (found Found, err error) {
	found.Entries = []Entry{}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Withheld != "" })
	if strings.TrimSpace(query) == "" {
		return found, errors.New("give the text to search for")
	} else if len(entries) == 0 {
		return found, nil
	}
	texts := make([]string, len(entries))
	for i, e := range entries {
		texts[i] = e.Text
	}
	embedder := s.embedder
	if len(texts) > maxEmbedded {
		embedder = nil
	}
	order, note, err := recall.Rank(ctx, texts, recall.Query{Text: query}, embedder)
	if found.Note = note; embedder != s.embedder {
		found.Note = fmt.Sprintf("searched by keyword only, because there are more than %d entries", maxEmbedded)
	}
	for _, i := range order {
		found.Entries = append(found.Entries, entries[i])
	}
	return found, err
}

// Search finds entries of every owner.
func (s Store) Search(ctx context.Context, query string) (Found, error) {
	all, err := s.All()
	if err != nil {
		return Found{}, err
	}
	return s.search(ctx, all, query)
}
