package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/goccy/go-json"
	"github.com/nats-io/nats.go"

	"orkas/internal/bus"
	"orkas/internal/control"
	"orkas/internal/home"
)

// link is a connection to one host.
type link struct {
	*nats.Conn
	host control.HostInfo
	lost chan struct{}
}

type dialer struct{ conn net.Conn }

func (d dialer) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }

func dial(ctx context.Context, dir home.Home) (*link, error) {
	socket, err := dir.Dial()
	if err != nil {
		return nil, ErrNoHost
	}
	password, err := dir.Password(bus.ClientUser)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	l := &link{lost: make(chan struct{})}
	l.Conn, err = nats.Connect("", nats.SetCustomDialer(dialer{socket}), nats.SkipHostLookup(), nats.NoReconnect(),
		nats.UserInfo(bus.ClientUser, password), nats.Timeout(patience),
		nats.ClosedHandler(func(*nats.Conn) { close(l.lost) }),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})) // cursors notice what was dropped
	if err != nil {
		_ = socket.Close()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, dir.Unresponsive()
		}
		return nil, fmt.Errorf("%w (%w)", nats.ErrConnectionClosed, err)
	}
	if l.host, err = ask(ctx, l, control.Hello, control.Nothing{}); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// shutDown asks the host to leave, and waits until it has let go of the journal.
func (l *link) shutDown(ctx context.Context) {
	_, _ = ask(ctx, l, control.Shutdown, control.Nothing{}) // it may leave before it answers
	select {
	case <-l.lost:
	case <-ctx.Done():
	}
}

// request sends one request to one host.
func (l *link) request(ctx context.Context, subject string, data []byte, timeout time.Duration) (*nats.Msg, error) {
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := l.RequestWithContext(bounded, subject, data)
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, context.DeadlineExceeded):
		return nil, errRetry
	}
	l.Close()
	return nil, fmt.Errorf("%w (%w)", nats.ErrConnectionClosed, err)
}

func ask[Request, Answer any](ctx context.Context, l *link, call control.Call[Request, Answer], request Request) (answer Answer, err error) {
	data, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	reply, err := l.request(ctx, call.Subject(), data, call.Patience(patience))
	if err != nil {
		return answer, err
	}
	switch reply.Header.Get(control.OutcomeHeader) {
	case control.Retry:
		return answer, errRetry
	case control.Failed:
		return answer, errors.New(string(reply.Data))
	}
	return call.Decode(reply.Data)
}
