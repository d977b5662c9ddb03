package agent

import (
	"sync"
	"time"
)

const deltaInterval = 20 * time.Millisecond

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
