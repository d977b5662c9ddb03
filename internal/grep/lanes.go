package grep

import "bytes"

const (
	laneCount = 6
	stride    = 8
)

// hit is a matching line: where its first match ends, and where its newline is.
type hit struct{ at, newline int }

// lane is a run of whole lines, and how far the dfa has read it.
type lane struct {
	state   *state
	at, end int
	hits    []hit
}

// scan appends the hits in text[from:], which is whole lines. Each step of a
// dfa waits for the load before it, so the text is cut into lanes that take
// turns, and the processor overlaps their waits.
func (m *matcher) scan(hits []hit, text []byte, from int) []hit {
	lanes := m.lanes // on the stack, where a store needs no write barrier
	for i := range lanes {
		end := from
		if from < len(text) {
			end = newlineFrom(text, from+(len(text)-from-1)/(laneCount-i)) + 1
		}
		lanes[i] = lane{m.start, from, end, lanes[i].hits[:0]}
		from = end
	}
	for busy, stop := true, m.stop; busy; {
		busy = false
		for i := range lanes {
			l := &lanes[i]
			if l.at+stride > l.end {
				continue
			}
			busy = true
			b := (*[stride]byte)(text[l.at : l.at+stride])
			if s := l.state.next[b[0]].next[b[1]].next[b[2]].next[b[3]].next[b[4]].next[b[5]].next[b[6]].next[b[7]]; s != stop {
				l.state, l.at = s, l.at+stride
			} else {
				m.crawl(l, text, l.at+stride)
			}
		}
	}
	for i := range lanes {
		l := &lanes[i]
		m.crawl(l, text, l.end)
		hits = append(hits, l.hits...)
	}
	m.lanes = lanes
	return hits
}

// crawl takes l as far as end or a little further, noting its hits.
func (d *dfa) crawl(l *lane, text []byte, end int) {
	for l.at < end {
		switch l.state, l.at = d.run(l.state, text, l.at, end); l.state {
		case d.matched:
			newline := newlineFrom(text, l.at)
			l.hits = append(l.hits, hit{l.at, newline})
			l.state, l.at = d.start, newline+1
		case d.spare: // which the next lane would overwrite
			end = l.at + 1
		}
	}
}

func newlineFrom(text []byte, at int) int { return at + bytes.IndexByte(text[at:], '\n') }

func lineStartOf(text []byte, at int) int { return bytes.LastIndexByte(text[:at], '\n') + 1 }
