package grep

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Costs are in the time that the lanes take to read a byte.
const (
	passCost      = 0.06 // of looking for one byte value, for each byte of text
	stopCost      = 40   // of finding it and checking its neighbours
	maxNeighbours = 8
)

// needle is a rare byte of a rune that a match must hold, and what must surround that rune.
type needle struct {
	rare          byte
	before, after []*asciiSet // nearest first
}

type asciiSet [utf8.RuneSelf]bool

// fits may wrongly say yes, as it does on meeting anything beyond ASCII.
func (n *needle) fits(text []byte, at int) bool {
	return n.rare >= utf8.RuneSelf || sideFits(n.after, text, at, 1) && sideFits(n.before, text, at, -1)
}

func sideFits(sets []*asciiSet, text []byte, at, direction int) bool {
	for _, set := range sets {
		if at += direction; uint(at) >= uint(len(text)) || text[at] >= utf8.RuneSelf {
			return true
		}
		if !set[text[at]] {
			return false
		}
	}
	return true
}

// needlesOf gives the cheapest needles of which every match of re holds one,
// or nil if reading all the text would be as quick.
func needlesOf(re *syntax.Regexp) []needle {
	var best []needle
	consider := func(needles []needle) {
		if cost(needles) < cost(best) {
			best = needles
		}
	}
	var run [][]rune // the ranges of consecutive runes
	endRun := func() {
		for i := range run {
			if needles := rareBytes(run[i]); cost(needles) < cost(best) {
				best = surround(needles, run[max(0, i-maxNeighbours):i], run[i+1:min(len(run), i+1+maxNeighbours)])
			}
		}
		run = nil
	}
	var add func(*syntax.Regexp)
	add = func(re *syntax.Regexp) {
		switch re.Op {
		case syntax.OpLiteral:
			for _, r := range re.Rune {
				run = append(run, literalRanges(r, re.Flags))
			}
		case syntax.OpCharClass:
			run = append(run, re.Rune)
		case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
			run = append(run, []rune{0, utf8.MaxRune})
		case syntax.OpConcat, syntax.OpCapture:
			for _, sub := range re.Sub {
				add(sub)
			}
		case syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		case syntax.OpPlus:
			add(re.Sub[0])
			endRun()
		case syntax.OpAlternate:
			endRun()
			consider(needlesOfEach(re.Sub))
		default:
			endRun()
		}
	}
	add(re)
	endRun()
	return best
}

func needlesOfEach(branches []*syntax.Regexp) (all []needle) {
	for _, branch := range branches {
		needles := needlesOf(branch)
		if needles == nil {
			return nil
		}
		all = append(all, needles...)
	}
	return all
}

// rareBytes gives a needle for each rune in ranges, or nil if they are many.
func rareBytes(ranges []rune) (needles []needle) {
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			if r == utf8.RuneError || cost(needles) > 1 { // any invalid byte reads as RuneError
				return nil
			}
			encoded := string(r)
			needles = append(needles, needle{rare: encoded[len(encoded)-1]})
		}
	}
	return needles
}

func surround(needles []needle, before, after [][]rune) []needle {
	left, right := asciiSets(before), asciiSets(after)
	slices.Reverse(left)
	for i := range needles {
		needles[i].before, needles[i].after = left, right
	}
	return needles
}

func asciiSets(run [][]rune) (sets []*asciiSet) {
	for _, ranges := range run {
		set := new(asciiSet)
		for i := 0; i < len(ranges); i += 2 {
			for r := ranges[i]; r <= min(ranges[i+1], utf8.RuneSelf-1); r++ {
				set[r] = true
			}
		}
		sets = append(sets, set)
	}
	return sets
}

// cost estimates the time for each byte of text.
func cost(needles []needle) (sum float64) {
	if needles == nil {
		return 1
	}
	for _, n := range needles {
		sum += passCost + stopCost*frequency(n.rare)
	}
	return sum
}

// frequency is a byte's rough share of source code and prose.
func frequency(b byte) float64 {
	share := 0.08
	for _, group := range [...]string{" e\tt", "\nrnaios0", ",lcdu", "fpm/.x()1g=h_", "\"bvy2:ASTRE", "w{}kICONDLMP3468-", "FVBUG579*[]H", "WXYKz&;<>'\\!+"} {
		if strings.IndexByte(group, b) >= 0 {
			break
		}
		share /= 2
	}
	return share
}
