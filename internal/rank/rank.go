// Package rank searches a short list of names and descriptions.
package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

const maxWords = 32

// Best returns the items that have any word of the query, best first. A rare word counts for more
// than a common one, and one in a name for more than one in a description. With no words it returns all.
func Best[Item any](items []Item, query string, text func(Item) (name, description string)) []Item {
	words := split(query)
	if len(words) == 0 {
		return items
	}
	type scored struct {
		item              Item
		name, description string
		score             float64
	}
	all := make([]scored, len(items))
	for i, item := range items {
		name, description := text(item)
		all[i] = scored{item: item, name: spaced(name), description: spaced(description)}
	}
	for _, word := range words[:min(len(words), maxWords)] {
		weights, matches := make([]float64, len(all)), 0.0
		for i, s := range all {
			if weights[i] = 2*match(s.name, word) + match(s.description, word); weights[i] > 0 {
				matches++
			}
		}
		for i, weight := range weights {
			all[i].score += weight * math.Log(1+float64(len(all))/max(matches, 1))
		}
	}
	all = slices.DeleteFunc(all, func(s scored) bool { return s.score == 0 })
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	best := make([]Item, len(all))
	for i, s := range all {
		best[i] = s.item
	}
	return best
}

func split(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
}

func spaced(text string) string { return " " + strings.Join(split(text), " ") + " " }

// match takes part of a word too, for plurals and for scripts that have no spaces.
func match(text, word string) float64 {
	if strings.Contains(text, " "+word+" ") {
		return 1
	} else if stem := strings.TrimSuffix(word, "s"); len(stem) > 2 && strings.Contains(text, stem) {
		return 0.5
	}
	return 0
}
