package connectors

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

const (
	maxMessageBytes = 64 << 20
	// maxValues bounds what decoding a message costs, which is up to a hundred times the text of a small value.
	maxValues = 1_000_000
	// maxRequests bounds a server's own in a minute, since the library answers each in a goroutine.
	maxRequests = 1000

	pieceBytes = 32 << 10
	dataField  = "data:"
)

var (
	errTooMuch  = errors.New("it sent")
	errBytes    = fmt.Errorf("%w a message of more than %d MiB: ask it for less", errTooMuch, maxMessageBytes>>20)
	errValues   = fmt.Errorf("%w a message of more than %d JSON values: ask it for less", errTooMuch, maxValues)
	errRequests = fmt.Errorf("%w more than %d requests of its own in a minute: tell its author", errTooMuch, maxRequests)
)

// gate passes on a server's messages only once they are whole and within the limits.
// The library would take five times a message's size to find that it is too large.
type gate struct {
	io.Closer
	from *bufio.Reader
	// next reads on, and sets ready if that completes something.
	next  func(*gate) error
	ready net.Buffers
	err   error
	// data is that of the event under way.
	data message
	// requests counts the server's own in the minute since.
	requests int
	since    time.Time
	// refused, if set, is told of a message past the limits.
	refused func(error)
}

func newGate(from io.ReadCloser, next func(*gate) error) *gate {
	return &gate{Closer: from, from: bufio.NewReaderSize(from, pieceBytes), next: next}
}

func (g *gate) Read(into []byte) (int, error) {
	for len(g.ready) == 0 {
		if g.err != nil {
			return 0, g.err
		} else if g.err = g.next(g); errors.Is(g.err, errTooMuch) {
			if g.ready = nil; g.refused != nil {
				g.refused(g.err)
			}
		}
	}
	n, _ := g.ready.Read(into) // its end is not ours
	return n, nil
}

// line reads a message of stdio.
func (g *gate) line() error {
	var m message
	err := g.restOfLine(&m)
	g.ready = append(m.pieces, []byte("\n"))
	return cmp.Or(g.count(&m), err)
}

// count notes a message if it begins as a request.
func (g *gate) count(m *message) error {
	if m.size == 0 || !gjson.GetBytes(m.pieces[0], "method").Exists() || !gjson.GetBytes(m.pieces[0], "id").Exists() {
		return nil
	} else if time.Since(g.since) > time.Minute {
		g.since, g.requests = time.Now(), 0
	}
	if g.requests++; g.requests > maxRequests {
		return errRequests
	}
	return nil
}

// body reads an answer that is one JSON value, and does not wait for its server to hang up.
func (g *gate) body() (err error) {
	var m message
	for err == nil && (m.values == 0 || m.depth > 0) {
		if _, err = g.from.Peek(1); err == nil {
			piece, _ := g.from.Peek(g.from.Buffered())
			err = m.add(piece)
			_, _ = g.from.Discard(len(piece))
		}
	}
	g.ready = m.pieces
	return cmp.Or(err, io.EOF)
}

// event reads a server-sent event, and gives its data as one line, since the library joins lines in quadratic time.
// Its other lines are passed on as they come.
func (g *gate) event() error {
	if head, _ := g.from.Peek(1); string(head) == "d" {
		if head, _ = g.from.Peek(len(dataField)); string(head) == dataField {
			_, _ = g.from.Discard(len(dataField))
			if g.data.size > 0 {
				_ = g.data.add([]byte(" ")) // for the line's end; the next add reports the size
			}
			return g.restOfLine(&g.data)
		}
	}
	var other message
	err := g.restOfLine(&other)
	if other.size == 0 && g.data.size > 0 {
		err = cmp.Or(g.count(&g.data), err)
		g.ready, g.data = slices.Concat(net.Buffers{[]byte(dataField)}, g.data.pieces, net.Buffers{[]byte("\n")}), message{}
	}
	if err == nil {
		g.ready = append(append(g.ready, other.pieces...), []byte("\n"))
	}
	return err
}

func (g *gate) restOfLine(m *message) error {
	for {
		piece, err := g.from.ReadSlice('\n')
		if err = cmp.Or(m.add(bytes.TrimRight(piece, "\r\n")), err); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// message is JSON that is kept in pieces, so that it is not copied as it grows.
type message struct {
	pieces              net.Buffers
	size, values, depth int
	quoted, escaped     bool
}

func (m *message) add(more []byte) error {
	for _, c := range more {
		switch {
		case m.escaped:
			m.escaped = false
		case c == '"':
			m.quoted = !m.quoted
		case m.quoted:
			m.escaped = c == '\\'
		case c == '{' || c == '[':
			m.values, m.depth = m.values+1, m.depth+1
		case c == '}' || c == ']':
			m.depth--
		case c == ',':
			m.values++
		}
	}
	if m.size += len(more); m.size > maxMessageBytes {
		return errBytes
	} else if m.values > maxValues {
		return errValues
	}
	if last := len(m.pieces) - 1; last >= 0 && len(m.pieces[last])+len(more) <= pieceBytes {
		m.pieces[last] = append(m.pieces[last], more...)
	} else if len(more) > 0 {
		m.pieces = append(m.pieces, bytes.Clone(more))
	}
	return nil
}
