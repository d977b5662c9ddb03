package nodes

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"

	"orkas/events"
)

const (
	maxPiece = 128 << 10
	// piecesAhead is how many may be on their way, which keeps a slow link from being cut off as a slow consumer.
	piecesAhead = 16
	maxLine     = events.MaxProposalBytes
)

// cursor is one end of an attempt. Like a bus.Cursor it makes NATS's lossy
// delivery exact, but it counts bytes, so that a line may be larger than a payload.
type cursor struct {
	post  func(frame)
	piece int

	mu sync.Mutex
	// out is what the other end has not acknowledged. It starts at acked, and has been sent up to sent.
	out         []byte
	acked, sent uint64
	// in has the pieces of a line so far, of inBytes together. The other end has been told of got up to told.
	in        [][]byte
	inBytes   int
	got, told uint64
	gap       bool
}

func newCursor(conn *nats.Conn, k key, subject string) *cursor {
	return &cursor{post: func(f frame) { k.send(conn, subject, f) }, piece: min(maxPiece, int(conn.MaxPayload())/2)}
}

func (c *cursor) send(line []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out = append(c.out, line...)
	c.flush()
}

func (c *cursor) flush() {
	for ahead := int(c.sent - c.acked); ahead < min(len(c.out), piecesAhead*c.piece); ahead = int(c.sent - c.acked) {
		c.emit(carryOn, c.out[ahead:min(ahead+c.piece, len(c.out))])
	}
}

func (c *cursor) emit(s signal, data []byte) {
	c.post(frame{s, c.sent, c.got, data})
	c.sent, c.told = c.sent+uint64(len(data)), c.got
}

// beat shows that this end lives, and reveals a lost tail in either direction.
func (c *cursor) beat() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gap {
		c.emit(missed, nil)
	} else {
		c.emit(carryOn, nil)
	}
	c.gap = false
}

// busy reports whether something large is on its way in or out.
func (c *cursor) busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.in) > 0 || len(c.out) > c.piece
}

// receive returns the lines that a frame completes. It may keep the frame's data.
func (c *cursor) receive(f frame) (lines [][]byte, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.got > c.acked && f.got-c.acked <= uint64(len(c.out)) {
		c.out, c.acked, c.sent = c.out[f.got-c.acked:], f.got, max(c.sent, f.got)
	}
	if f.signal == missed {
		c.sent = c.acked
	}
	if c.gap = f.at > c.got; !c.gap && c.got-f.at < uint64(len(f.data)) {
		fresh := f.data[c.got-f.at:]
		c.got += uint64(len(fresh))
		for part := range bytes.Lines(fresh) {
			if c.in, c.inBytes = append(c.in, part), c.inBytes+len(part); c.inBytes > maxLine {
				return nil, fmt.Errorf("an event is larger than %d MiB", maxLine>>20)
			} else if part[len(part)-1] == '\n' {
				lines, c.in, c.inBytes = append(lines, bytes.Join(c.in, nil)), nil, 0
			}
		}
	}
	if c.flush(); c.got-c.told >= uint64(c.piece) {
		c.emit(carryOn, nil)
	}
	return lines, nil
}
