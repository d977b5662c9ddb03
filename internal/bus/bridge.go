package bus

import (
	"errors"
	"io"
	"net"
	"time"
)

const (
	// stallLimit is how long a guest may leave its socket full. It is then cut off, and catches up from the journal.
	stallLimit = 500 * time.Millisecond
	// Most connections carry little, so a buffer grows only when it fills.
	firstBufferBytes, maxBufferBytes = 1 << 10, 64 << 10
)

// Bridge joins each connection that listener accepts to one from dial, until the listener is closed.
func Bridge(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		guest, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(10 * time.Millisecond) // out of descriptors, for now
			continue
		}
		go func() {
			defer guest.Close()
			if inner, err := dial(); err == nil {
				defer inner.Close()
				go func() {
					defer inner.Close()
					pump(inner, guest)
				}()
				pump(impatient{guest}, inner)
			}
		}()
	}
}

// impatient fails a write that takes longer than stallLimit.
type impatient struct{ net.Conn }

func (c impatient) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(stallLimit)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// pump copies until either side ends.
func pump(to io.Writer, from io.Reader) {
	for buffer := make([]byte, firstBufferBytes); ; {
		if n, err := from.Read(buffer); err != nil {
			return
		} else if _, err := to.Write(buffer[:n]); err != nil {
			return
		} else if n == len(buffer) && n < maxBufferBytes {
			buffer = make([]byte, 4*n)
		}
	}
}
