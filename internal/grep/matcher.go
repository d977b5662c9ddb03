package grep

import "bytes"

const (
	lineByteCost = 6    // of the dfa reading a byte outside the lanes
	patience     = 2000 // how far the needles may fall behind the lanes
)

// matcher finds matching lines. It serves one goroutine.
type matcher struct {
	*dfa
	lanes [laneCount]lane
	ahead []int // where each needle is next found
	hits  []hit
}

// find gives the hits in text, which is whole lines. They last until the next call.
func (m *matcher) find(text []byte) []hit {
	m.hits = m.hits[:0]
	if from := m.sift(text); from < len(text) {
		m.hits = m.scan(m.hits, text, from)
	}
	return m.hits
}

// sift reads only the lines that hold a needle. It gives up when they prove too
// common in this text, and returns where the unread lines begin.
func (m *matcher) sift(text []byte) (from int) {
	if m.needles == nil {
		return 0
	}
	m.ahead = m.ahead[:0]
	for range m.needles {
		m.ahead = append(m.ahead, -1)
	}
	for spent := 0; spent < from+patience; {
		nearest := len(text)
		for i := range m.needles {
			if m.ahead[i] < from {
				at, stops := m.needles[i].find(text, from)
				m.ahead[i], spent = at, spent+stops*stopCost
			}
			nearest = min(nearest, m.ahead[i])
		}
		if nearest == len(text) {
			return nearest
		}
		start, newline := lineStartOf(text, nearest), newlineFrom(text, nearest)
		from = newline + 1
		if s, at := m.run(m.start, text, start, from); s == m.matched {
			m.hits = append(m.hits, hit{at, newline})
		} else {
			spent += (from - start) * lineByteCost
		}
	}
	return from
}

// find gives a place before which n is absent from text[from:], and how often it stopped to look.
func (n *needle) find(text []byte, from int) (at, stops int) {
	for at = from; ; at++ {
		skipped := bytes.IndexByte(text[at:], n.rare)
		if skipped < 0 {
			return len(text), stops
		}
		at += skipped
		if stops++; n.fits(text, at) || stops*stopCost > at-from+patience {
			return at, stops
		}
	}
}
