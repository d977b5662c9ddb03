package agent

import (
	"sync"
	"time"

	"orkas/events"
	"orkas/internal/markup"
	"orkas/internal/seat"
	"orkas/providers"
)

const deltaInterval = 20 * time.Millisecond

// Live shows one reply in the chat as it is written.
type Live struct {
	text, thought deltas
	// undecided is held back while it may become the marker that hands the floor back.
	undecided string
}

// NewLive begins a reply from a seat.
func NewLive(s *seat.Seat) *Live {
	return &Live{
		text:    deltas{send: func(piece string) { s.Announce(events.Delta, piece) }},
		thought: deltas{send: func(piece string) { s.Announce(events.Thought, piece) }},
	}
}

// Add shows more of the reply.
func (l *Live) Add(delta providers.Delta) {
	shown := l.undecided + delta.Text
	l.undecided = markup.Undecided(shown)
	l.text.add(shown[:len(shown)-len(l.undecided)])
	l.thought.add(delta.Reasoning)
}

// Close sends what is still held for the interval.
func (l *Live) Close() {
	l.thought.close()
	l.text.close()
}

// deltas sends a reply's first text at once and the rest in pieces at most
// deltaInterval apart, so that a fast model does not flood the bus.
type deltas struct {
	send func(text string)

	mu   sync.Mutex
	held []byte
	// timer is set while the interval since the last piece runs.
	timer *time.Timer
}

func (d *deltas) add(text string) {
	if text == "" {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer != nil {
		d.held = append(d.held, text...)
		return
	}
	d.send(text)
	d.timer = time.AfterFunc(deltaInterval, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.flush() {
			d.timer.Reset(deltaInterval)
		} else {
			d.timer = nil
		}
	})
}

func (d *deltas) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.flush()
}

func (d *deltas) flush() bool {
	if len(d.held) == 0 {
		return false
	}
	d.send(string(d.held))
	d.held = d.held[:0]
	return true
}
