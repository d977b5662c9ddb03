package bus

import (
	"time"

	"orkas/events"
)

// Heartbeat is how long a reader lets the subject stay quiet before it asks
// the journal whether it has missed the tail.
const Heartbeat = time.Second

// Reader passes visit the JSON of every journaled event past after, in order,
// and stops at its first error. The bytes are only valid during the call.
type Reader func(conversation string, after uint64, visit func(raw []byte) error) error

// Cursor delivers each event of a conversation once and in order, although
// NATS may drop or repeat them. It is not safe for concurrent use.
type Cursor struct {
	Conversation string
	// Seq is the last event that was delivered.
	Seq     uint64
	Read    Reader
	Deliver func(e *events.Event, raw []byte) error
}

// Offer takes an event that came over NATS.
func (c *Cursor) Offer(e *events.Event, raw []byte) error {
	switch {
	case e.Seq <= c.Seq:
		return nil
	case e.Seq > c.Seq+1:
		return c.CatchUp()
	}
	return c.advance(e, raw)
}

// CatchUp delivers what the journal holds past the cursor.
func (c *Cursor) CatchUp() error {
	return c.Read(c.Conversation, c.Seq, func(raw []byte) error {
		e, err := events.Decode(raw)
		if err != nil {
			return err
		}
		return c.advance(e, raw)
	})
}

func (c *Cursor) advance(e *events.Event, raw []byte) error {
	err := c.Deliver(e, raw)
	if err == nil {
		c.Seq = e.Seq
	}
	return err
}
