package grep

import (
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const maxCacheSize = 16 << 20 // of one goroutine's states

// state is the set of places in the program that the line so far leads to.
type state struct {
	// next is the fast path. It gives the dfa's stop for whatever needs a closer
	// look: a match, invalid UTF-8 or a step not taken before.
	next    [256]*state
	byClass []*state // nil in the spare state
	threads []uint32
	behind  behind

	// A state in the middle of a rune has only next, and the way back to the rune's start.
	origin  *state
	pending int
}

// behind is what a state must remember of the last rune.
type behind byte

const (
	lineStart behind = iota
	wordRune
	otherRune
	plainCR
	matchingCR // the line matches if a newline follows
)

// dfa builds states as the text calls for them. It serves one goroutine.
type dfa struct {
	*pattern
	ctx     context.Context
	start   *state
	stop    *state // leads only to itself
	matched *state // a match ended before the rune just read
	spare   *state // stands in for any state that the full cache lacks
	cache   map[string]*state
	size    int

	words          bool // whether the program asks about word boundaries
	visited        []uint64
	round          uint64
	stack, threads []uint32
	key            []byte
}

func newDFA(ctx context.Context, p *pattern) *dfa {
	d := &dfa{pattern: p, ctx: ctx, stop: new(state), cache: map[string]*state{}, visited: make([]uint64, len(p.program.Inst))}
	for i := range d.stop.next {
		d.stop.next[i] = d.stop
	}
	d.words = slices.ContainsFunc(p.program.Inst, func(inst syntax.Inst) bool {
		return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&(syntax.EmptyWordBoundary|syntax.EmptyNoWordBoundary) != 0
	})
	d.matched, d.spare = new(state), &state{next: d.stop.next}
	d.start = d.intern(nil, lineStart)
	return d
}

// run reads text from at until it has reached end, or finds a match and gives where that ended.
// It may go past end to finish a rune.
func (d *dfa) run(s *state, text []byte, at, end int) (*state, int) {
	for stop := d.stop; at < end; {
		if next := s.next[text[at]]; next != stop {
			s = next
			at++
			continue
		}
		if s.origin != nil {
			s, at = s.origin, at-s.pending
		}
		r, width := utf8.DecodeRune(text[at:])
		next := d.step(s, r)
		if next == d.matched {
			return next, at
		}
		if s != d.spare && next != d.spare && r != utf8.RuneError {
			d.pave(s, text[at:at+width], next)
		}
		s, at = next, at+width
	}
	return s, at
}

func (d *dfa) step(s *state, r rune) *state {
	if s == d.spare {
		return d.follow(s, r)
	}
	known := &s.byClass[d.alphabet.class(r)]
	if *known == nil {
		next := d.follow(s, r)
		if next == d.spare {
			return next
		}
		*known = next
	}
	return *known
}

// pave adds a rune to the fast path. States within runes get at most half of the cache.
func (d *dfa) pave(from *state, encoded []byte, to *state) {
	s, last := from, len(encoded)-1
	for i, b := range encoded[:last] {
		if s.next[b] == d.stop {
			if d.size > maxCacheSize/2 {
				return
			}
			s.next[b] = &state{next: d.stop.next, origin: from, pending: i + 1}
			d.size += 8 * len(s.next)
		}
		s = s.next[b]
	}
	s.next[encoded[last]] = to
}

// follow works out the state after r.
func (d *dfa) follow(s *state, r rune) *state {
	behind := otherRune
	switch {
	case d.ctx.Err() != nil: // the result will be dropped, so hurry
		return d.start
	case r == '\n':
		if s.behind == matchingCR || s.behind != plainCR && d.advance(s, -1) {
			return d.matched
		}
		return d.start
	case r == '\r' && !d.keepsCR:
		if behind = plainCR; d.advance(s, -1) {
			behind = matchingCR
		}
	case d.words && syntax.IsWordChar(r):
		behind = wordRune
	}
	if d.advance(s, r) {
		return d.matched
	}
	return d.intern(d.threads, behind)
}

// advance says whether a match ends before r, which is -1 at the end of a line.
// If not, it leaves the places that r leads to in d.threads.
func (d *dfa) advance(s *state, r rune) bool {
	previous := [...]rune{lineStart: -1, wordRune: 'a', otherRune: ' ', plainCR: ' ', matchingCR: ' '}[s.behind]
	holds := syntax.EmptyOpContext(previous, r)
	d.round++
	d.threads = d.threads[:0]
	d.stack = append(append(d.stack[:0], uint32(d.program.Start)), s.threads...)
	for i := 0; i < len(d.stack); i++ {
		at := d.stack[i]
		if d.visited[at] == d.round {
			continue
		}
		d.visited[at] = d.round
		switch inst := &d.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			d.stack = append(d.stack, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture:
			d.stack = append(d.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				d.stack = append(d.stack, inst.Out)
			}
		default:
			if inst.Op == syntax.InstRuneAnyNotNL || inst.MatchRune(r) {
				d.threads = append(d.threads, inst.Out)
			}
		}
	}
	return false
}

func (d *dfa) intern(threads []uint32, behind behind) *state {
	slices.Sort(threads)
	threads = slices.Compact(threads)
	d.key = append(d.key[:0], byte(behind))
	for _, at := range threads {
		d.key = binary.LittleEndian.AppendUint16(d.key, uint16(at)) // maxInstructions fits
	}
	if s := d.cache[string(d.key)]; s != nil {
		return s
	}
	s := d.spare
	if d.size < maxCacheSize {
		s = &state{next: d.stop.next, byClass: make([]*state, d.alphabet.size)}
		d.cache[string(d.key)] = s
		d.size += 8 * (len(s.next) + len(s.byClass) + len(threads))
	}
	s.threads, s.behind = append(s.threads[:0], threads...), behind
	return s
}
