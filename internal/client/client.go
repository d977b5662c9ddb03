// Package client is how every front end reaches a home's host. It starts a host
// when there is none, and another when it loses one.
package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/internal/version"
)

const (
	// patience bounds the wait for one answer, and all the retries of one request.
	patience = 30 * time.Second
	// maxHostLosses is how many hosts one request may outlive.
	maxHostLosses = 10
)

// ErrNoHost means that no host answers on the home's socket.
var ErrNoHost = errors.New("no host is running")

// errRetry marks a request that was not served, and can be sent again.
var errRetry = errors.New("not served")

// Client is safe for concurrent use.
type Client struct {
	home   home.Home
	launch Launcher

	mu   sync.Mutex
	link *link
	// greeted is set after the first host, the only one that may be replaced for its build.
	greeted bool
	// attending is the conversation whose questions this client has a person for, if any.
	attending string
}

// Launcher starts a host for a home, and returns once it, or another, is serving.
type Launcher func(home.Home) error

// New returns a client that connects when it is first used. Without a
// launcher it returns ErrNoHost where it would have started one.
func New(dir home.Home, launch Launcher) *Client {
	return &Client{home: dir, launch: launch}
}

// Home is the home whose host the client reaches.
func (c *Client) Home() home.Home { return c.home }

// Close ends the connection. It does not stop any turn.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link != nil {
		c.link.Close()
	}
}

// connected returns a link to a host that speaks our protocol.
func (c *Client) connected(ctx context.Context) (*link, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link != nil && !c.link.IsClosed() {
		return c.link, nil
	}
	l, err := dial(ctx, c.home)
	if errors.Is(err, ErrNoHost) && c.launch != nil {
		if err = c.launch(c.home); err == nil {
			if l, err = dial(ctx, c.home); errors.Is(err, ErrNoHost) {
				err = nats.ErrConnectionClosed
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if err := c.vet(ctx, l); err != nil {
		l.Close()
		return nil, err
	}
	c.link = l
	return l, c.announceAttendance()
}

// attend says, to this host and any later one, that the client has a person to put a conversation's questions to.
func (c *Client) attend(conversation string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attending == conversation {
		return
	} else if c.attending = conversation; c.link != nil {
		_ = c.announceAttendance() // if the link is lost, the next one does it
	}
}

func (c *Client) announceAttendance() (err error) {
	if c.attending != "" {
		_, err = c.link.Subscribe(events.AttendSubject(c.attending), func(*nats.Msg) {})
	}
	return err
}

// vet replaces an idle host of another build, as is left after an upgrade.
func (c *Client) vet(ctx context.Context, l *link) error {
	first := !c.greeted
	c.greeted = true
	switch {
	case c.launch == nil:
	case first && l.host.Build != version.Build() && l.host.Conversations == 0 && !l.host.HasJobs && !l.host.Foreground:
		l.shutDown(ctx)
		return errRetry
	case l.host.Protocol != control.Protocol:
		return fmt.Errorf("the running host is Orkas %s and this is %s: let its turns finish, or end it with `orkas host stop`",
			l.host.Version, version.Number)
	}
	return nil
}

// persist runs attempt against one host after another, until one has served it.
func (c *Client) persist(ctx context.Context, attempt func(*link) error) error {
	deadline := time.Now().Add(patience)
	for losses, pause := 0, time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		l, err := c.connected(ctx)
		if err == nil {
			err = attempt(l)
		}
		switch {
		case errors.Is(err, nats.ErrConnectionClosed):
			if losses++; losses > maxHostLosses {
				return fmt.Errorf("the host keeps ending (%w): see %s", err, c.home.Log())
			}
		case !errors.Is(err, errRetry):
			return err
		case time.Now().After(deadline):
			return c.home.Unresponsive()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Call makes one of the host's calls, on whichever host will serve it.
func Call[Request, Answer any](ctx context.Context, c *Client, call control.Call[Request, Answer], request Request) (answer Answer, err error) {
	err = c.persist(ctx, func(l *link) (err error) {
		answer, err = ask(ctx, l, call, request)
		return err
	})
	return answer, err
}
