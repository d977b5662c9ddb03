package grep

import (
	"regexp/syntax"
	"slices"
	"unicode"
)

// alphabet sorts runes into classes whose members a program cannot tell apart.
type alphabet struct {
	starts  []rune // of the ranges, ascending from zero
	classes []int  // of each range
	size    int
}

func newAlphabet(program *syntax.Prog) alphabet {
	starts := []rune{0, '\n', '\n' + 1, '\r', '\r' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}
	tests := []func(rune) bool{syntax.IsWordChar, func(r rune) bool { return r == '\n' }, func(r rune) bool { return r == '\r' }}
	seen := map[*rune]bool{}  // the copies of a repeat share their runes
	listed := map[rune]bool{} // a class such as \pL has over a thousand, however often it is written
	for i := range program.Inst {
		inst := &program.Inst[i]
		if len(inst.Rune) == 0 || seen[&inst.Rune[0]] {
			continue
		}
		seen[&inst.Rune[0]] = true
		tests = append(tests, inst.MatchRune)
		ranges := inst.Rune
		if len(ranges) == 1 {
			ranges = literalRanges(ranges[0], syntax.Flags(inst.Arg))
		}
		for i, r := range ranges {
			if start := r + rune(i%2); !listed[start] {
				listed[start], starts = true, append(starts, start)
			}
		}
	}
	slices.Sort(starts)
	a := alphabet{starts: slices.Compact(starts)}
	byAnswers := map[string]int{}
	answers := make([]byte, (len(tests)+7)/8)
	for _, r := range a.starts {
		clear(answers)
		for i, test := range tests {
			if test(r) {
				answers[i/8] |= 1 << (i % 8)
			}
		}
		if _, known := byAnswers[string(answers)]; !known {
			byAnswers[string(answers)] = a.size
			a.size++
		}
		a.classes = append(a.classes, byAnswers[string(answers)])
	}
	return a
}

func (a *alphabet) class(r rune) int {
	after, _ := slices.BinarySearch(a.starts, r+1)
	return a.classes[after-1]
}

// literalRanges gives what a literal rune matches, as pairs of a first and a last rune.
func literalRanges(r rune, flags syntax.Flags) []rune {
	ranges := []rune{r, r}
	if flags&syntax.FoldCase != 0 {
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			ranges = append(ranges, other, other)
		}
	}
	return ranges
}
