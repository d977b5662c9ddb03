package grep

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var seed = flag.Uint64("seed", 1, "seed of the property test")

type generator struct{ *rand.Rand }

func (g generator) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g generator) pattern(depth int) string {
	var pattern string
	for range 1 + g.IntN(4) {
		switch kind := g.IntN(10); {
		case kind < 5:
			pattern += g.pick("a", "b", "k", "s", "Q", "Z", "aQ", "Zk", "é", "σ", "世", "😀", " ", "1", "_", `\x{FFFD}`, `\x{212A}`)
		case kind < 7:
			pattern += g.pick(".", `(?s:.)`, `\w`, `\W`, `\d`, `\s`, `\S`, "[QZ]", "[Qé]", "[^a]", "[a-k]", `\pL`, `\p{Greek}`, `[^\x00-\x{10FFFF}]`, `[Q\n]`)
		case kind < 8 || depth == 0:
			pattern += g.pick("^", "$", `\b`, `\B`, `\A`, `\z`, "(?m:^)", "(?m:$)", "()")
		default:
			pattern += g.pick("(", "(?:", "(?i:") + g.pattern(depth-1) + g.pick("", "|", "|"+g.pattern(depth-1), "|"+g.pattern(depth-1)) + ")"
		}
		if g.IntN(4) == 0 {
			pattern += g.pick("*", "+", "+", "?", "+?", "{2}", "{0,2}", "{2,}")
		}
	}
	return pattern
}

func (g generator) text() string {
	var text strings.Builder
	filler := strings.Repeat("-", g.IntN(2)*g.IntN(200)) // makes needles rare enough to be used
	for range g.IntN(60) {
		for range g.IntN(10) {
			text.WriteString(g.pick("a", "a", "A", "b", "k", "K", "\u212A", "s", "ſ", "Q", "Q", "q", "Z", "Z", "é", "É", "σ", "ς", "Σ", "世", "😀", " ", "1", "_", "\r", "\uFFFD", "\xc3", "\xa9", "\xe4\xb8", "\xed\xa0\x80"))
		}
		text.WriteString(g.pick("\n", "\n", "\r\n", filler+"\n"))
	}
	return text.String() + g.pick("", "a", "Q", "\xe4")
}

func agreeWithRegexp(t *testing.T, s *searcher, pattern, text string) {
	t.Helper()
	re := regexp.MustCompile(pattern)
	var got, want []int
	for i, line := range slices.Collect(strings.Lines(text)) {
		if re.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
			want = append(want, i+1)
		}
	}
	found, err := s.search("", strings.NewReader(text), len(text))
	must(t, err)
	for _, match := range found.matches {
		got = append(got, match.Line)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%#q in %.2000q: got lines %v, want %v", pattern, text, got, want)
	}
}

func TestRandomPatternsAgreeWithRegexp(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	for i := range 2000 {
		pattern := g.pick("", "", "(?i)") + g.pattern(2)
		p, err := compile(pattern)
		must(t, err)
		s := newSearcher(t.Context(), p)
		if i%4 == 0 {
			s.size = maxCacheSize - g.IntN(10_000) // room for a few states only
		}
		for range 3 {
			agreeWithRegexp(t, s, pattern, g.text())
		}
		if i%201 == 0 {
			text := g.text() + "a\n"
			large := strings.Repeat(text, 1+bufferSize/len(text))
			agreeWithRegexp(t, s, pattern, large+strings.ReplaceAll(large, "\n", " ")+g.text())
		}
	}
}
