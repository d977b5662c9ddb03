package nodes

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"

	"orkas/events"
)

const reasonBytes = 1 << 10

// attempt is one node's go at a task, as the desktop has it.
type attempt struct {
	route
	key    key
	cursor *cursor
	border border
}

// hear takes a message from the hub. What a trusted node has not sealed for that very subject is ignored.
func (d *dispatch) hear(m *nats.Msg) error {
	from, kind := routeOf(m.Subject)
	k, trusted := d.Desk.keyOf(from)
	if !trusted {
		return nil
	}
	wanted := d.nonce != "" && (d.effects.node() == "" || d.effects.node() == from.node)
	if kind == here {
		if p, ok := k.presence(m); ok && wanted {
			if d.vigil.heard(); p.Busy < p.Slots {
				d.delay = firstRetry
				d.offer()
			}
		}
		return nil
	}
	switch f, ok := k.frame(m); {
	case !ok:
	case d.attempt != nil && d.attempt.route == from:
		return d.receive(f)
	case f.signal == over:
	case wanted && strings.HasPrefix(from.id, d.nonce):
		d.assign(from, k)
	default: // an attempt that was given up, or a second answer to an offer
		k.end(d.Desk.conn, from.subject(slice), "")
	}
	return nil
}

// assign gives the task to the node that has kept a slot for it.
func (d *dispatch) assign(to route, k key) {
	d.catchUp()
	d.vigil.heard()
	d.nonce, d.attempt = "", &attempt{to, k, newCursor(d.Desk.conn, k, to.subject(slice)), border{to.agent, to.node, d.place.Turn, d.place.Task}}
	a := d.Assignment
	a.Protocol, a.Place, a.Past, a.Inherited = protocol, d.place, len(d.slice), max(a.Inherited, d.passed.Load())
	d.attempt.cursor.send(line(a))
	for _, e := range d.slice {
		d.pass(e)
	}
}

func (d *dispatch) pass(e *events.Event) {
	d.passed.Store(e.Seq)
	d.attempt.cursor.send(line(d.attempt.border.export(e)))
}

// fence ends the attempt and the offers. Nothing that comes of either afterwards reaches the floor.
func (d *dispatch) fence() {
	if a := d.attempt; a != nil {
		a.key.end(d.Desk.conn, a.subject(slice), "")
	}
	d.attempt, d.nonce = nil, ""
}

func (d *dispatch) receive(f frame) error {
	a := d.attempt
	if d.vigil.heard(); f.signal == over {
		return d.lose(a.node, events.Headline(string(f.data), reasonBytes))
	}
	lines, err := a.cursor.receive(f)
	for i := 0; err == nil && i < len(lines); i++ {
		err = d.speak(lines[i])
	}
	if err != nil {
		return fmt.Errorf("the node %s was cut off, because %w", a.node, err)
	}
	return nil
}

func (d *dispatch) speak(raw []byte) (err error) {
	var said speech
	if err := json.Unmarshal(raw, &said); err != nil {
		return fmt.Errorf("what it sent cannot be read (%w)", err)
	} else if said.Live == events.Delta || said.Live == events.Thought {
		d.announce(said.Live, said.Text)
		return nil
	}
	for i, draft := range said.Drafts {
		if said.Drafts[i], err = d.attempt.border.admit(said.From, draft); err != nil {
			return err
		}
	}
	if len(said.Drafts) > 0 {
		d.propose(said.From, said.Drafts...)
	}
	return nil
}
