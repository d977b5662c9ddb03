package recall

import (
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

const (
	maxTermBytes  = 128
	maxQueryTerms = 128

	// commonWords are indexed, and left out of a query that has any other.
	commonWords = " a about an and any are as at be been but by can could did do does for from had has have how i if in into is it its me my of on or our " +
		"s should so t than that the their them then there these they this to was we were what when where which who why will with would you your "
)

// run is a stretch of text that is a word, or that is in a script whose words cannot be told apart without a dictionary.
type run struct {
	text string
	// start is its offset in bytes, and gram the number of letters in each of its terms, or 0 for a word.
	start, gram int
}

const separator = -1

func gramOf(r rune) int {
	switch {
	case r == '_':
		return 0
	case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r):
		return separator
	case r < 0xE00 || unicode.IsDigit(r):
		return 0
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul):
		return 2
	case unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return 3
	}
	return 0
}

func runsOf(text string) (runs []run) {
	open := run{gram: separator}
	for i, r := range text + " " {
		if gram := gramOf(r); gram != open.gram {
			if open.text = text[open.start:i]; open.gram != separator {
				runs = append(runs, open)
			}
			open = run{start: i, gram: gram}
		}
	}
	return runs
}

// fold removes what a reader does not count as spelling: width, ligatures, accents and invisible characters.
func fold(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36F || r >= 0xAD && unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, norm.NFKD.String(text)))
}

// stems remembers the term of each word that it has seen.
type stems map[string]string

func (s stems) of(word string) string {
	term, known := s[word]
	if !known {
		env := snowballstem.NewEnv(strings.ReplaceAll(strings.ToLower(strings.ToUpper(word)), "ß", "ss"))
		english.Stem(env)
		term = env.Current()
		term = term[:min(len(term), maxTermBytes)]
		s[word] = term
	}
	return term
}

// spellings returns a word, and then its parts if it is an identifier such as max_retries or parseHTTPResponse.
func spellings(word string) []string {
	var parts []string
	for piece := range strings.SplitSeq(word, "_") {
		start, before, previous := 0, 0, ' '
		for i, r := range piece {
			switch {
			case unicode.IsUpper(r) && (unicode.IsLower(previous) || unicode.IsDigit(previous)):
				parts, start = append(parts, piece[start:i]), i
			case unicode.IsLower(r) && unicode.IsUpper(previous) && before > start && piece[i:] != "s":
				parts, start = append(parts, piece[start:before]), before
			}
			before, previous = i, r
		}
		if piece != "" {
			parts = append(parts, piece[start:])
		}
	}
	if len(parts) > 1 {
		return slices.Insert(parts, 0, strings.Join(parts, ""))
	}
	return parts
}

func grams(text string, n int) (terms []string) {
	letters := []rune(text)
	for i := 0; i+n <= len(letters); i++ {
		terms = append(terms, string(letters[i:i+n]))
	}
	return terms
}

// terms returns what a text is found by. Grams of two lengths let the shortest words be found too.
func (s stems) terms(text string) (terms []string) {
	for _, r := range runsOf(fold(text)) {
		if r.gram > 0 {
			terms = append(append(terms, grams(r.text, r.gram)...), grams(r.text, r.gram-1)...)
			continue
		}
		for _, word := range spellings(r.text) {
			terms = append(terms, s.of(word))
		}
	}
	return terms
}

// queryTerms returns the distinct terms to look for, in order.
func queryTerms(query string) (terms []string) {
	var common []string
	add := func(list *[]string, more ...string) {
		for _, term := range more {
			if len(*list) < maxQueryTerms && !slices.Contains(*list, term) {
				*list = append(*list, term)
			}
		}
	}
	s := stems{}
	for _, r := range runsOf(fold(query)) {
		if letters := []rune(r.text); r.gram > 0 {
			add(&terms, grams(r.text, min(r.gram, len(letters)))...)
			// A Korean noun of one syllable is mostly written with a particle.
			if len(letters) == 2 && strings.ContainsRune("은는이가을를의에도", letters[1]) {
				add(&terms, string(letters[0]))
			}
			continue
		}
		for _, word := range spellings(r.text) {
			if strings.Contains(commonWords, " "+strings.ToLower(word)+" ") {
				add(&common, s.of(word))
			} else {
				add(&terms, s.of(word))
			}
		}
	}
	if len(terms) == 0 {
		return common
	}
	return terms
}
