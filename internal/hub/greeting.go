package hub

import (
	"bytes"
	"errors"
	"net"
)

// maxGreetingBytes bounds a server's first line, which comes before TLS and which nats.go would gather without end.
const maxGreetingBytes = 1 << 20

var errNoGreeting = errors.New("the server there does not speak NATS")

// greeter dials connections that fail once their first line is too long.
type greeter struct{ dialer *net.Dialer }

func (g greeter) Dial(network, address string) (net.Conn, error) {
	conn, err := g.dialer.Dial(network, address)
	if err != nil {
		return nil, err
	}
	return &greeting{Conn: conn}, nil
}

type greeting struct {
	net.Conn
	read int
	over bool
}

func (g *greeting) Read(p []byte) (int, error) {
	n, err := g.Conn.Read(p)
	if !g.over {
		if g.read, g.over = g.read+n, bytes.IndexByte(p[:n], '\n') >= 0; g.read > maxGreetingBytes {
			return 0, errNoGreeting
		}
	}
	return n, err
}
