package recall

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// passageBytes is about the 256 tokens that the smallest embedding models were trained on.
const passageBytes = 1000

// Split cuts a text into passages at the strongest breaks that it finds, and yields each with its offset in bytes.
func Split(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := 0; start < len(text); {
			piece := text[start : start+cut(text[start:])]
			trimmed := strings.TrimLeft(piece, "\r\n")
			if strings.TrimSpace(piece) != "" && !yield(start+len(piece)-len(trimmed), strings.TrimRight(trimmed, " \t\r\n")) {
				return
			}
			start += len(piece)
		}
	}
}

// cut returns the length of a text's first passage.
func cut(text string) int {
	if len(text) <= passageBytes {
		return len(text)
	}
	const least = passageBytes / 2
	window := text[least:passageBytes]
	if i := strings.LastIndex(window, "\n#"); i >= 0 {
		return least + i + 1
	}
	for _, mark := range []string{"\n\n", "\n", ". ", "。", " ", "，", "、", ","} {
		if i := strings.LastIndex(window, mark); i >= 0 {
			return least + i + len(mark)
		}
	}
	return runeStart(text, passageBytes)
}

func runeStart(text string, i int) int {
	for back := 0; back < utf8.UTFMax && i > 0 && i < len(text) && !utf8.RuneStart(text[i]); back++ {
		i--
	}
	return i
}

// Excerpt returns one line of up to width characters from a text, around the place where most of a query's terms are.
func Excerpt(text, query string, width int) string {
	text = strings.Join(strings.Fields(text), " ")
	letters := []rune(text)
	if len(letters) <= width {
		return text
	}
	type match struct {
		at   int
		term string
	}
	var matches []match
	wanted, s := queryTerms(query), stems{}
	for _, r := range runsOf(text) {
		for _, term := range s.terms(r.text) {
			if slices.Contains(wanted, term) {
				matches = append(matches, match{utf8.RuneCountInString(text[:r.start+max(strings.Index(r.text, term), 0)]), term})
			}
		}
	}
	start, most := 0, 0
	for _, first := range matches {
		near := map[string]bool{}
		for _, m := range matches {
			if m.at >= first.at && m.at < first.at+width*2/3 {
				near[m.term] = true
			}
		}
		if len(near) > most {
			start, most = min(max(first.at-width/5, 0), len(letters)-width), len(near)
		}
	}
	if space := slices.Index(letters[start:start+width/5], ' '); start > 0 {
		start += space + 1
	}
	end := min(start+width, len(letters))
	excerpt := string(letters[start:end])
	if start > 0 {
		excerpt = "…" + excerpt
	}
	if end < len(letters) {
		excerpt += "…"
	}
	return excerpt
}
