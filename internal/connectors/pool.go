package connectors

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"orkas/sandbox"
)

// idleTime is how long a server that nobody uses is kept, with whatever state it has.
const idleTime = 10 * time.Minute

// Pool connects to each server when it is first needed, and again when it is needed after a crash.
// Turns in the same setting share a connection. The zero Pool is ready, and costs nothing.
type Pool struct {
	mu     sync.Mutex
	slots  map[string]*slot
	closed bool
	living sync.WaitGroup
}

type slot struct {
	key, name string
	// ready is closed once session or err is set.
	ready   chan struct{}
	session *Session
	err     error
	end     context.CancelFunc

	users int
	idle  *time.Timer
}

// use runs a request on the connector's session. It is run again only if the server has said that it did not take it.
func (p *Pool) use(ctx context.Context, c Connector, request func(*Session) error) (err error) {
	for range 2 {
		if err = p.try(ctx, c, request); !errors.Is(err, transport.ErrSessionTerminated) {
			break
		}
	}
	return err
}

func (p *Pool) try(ctx context.Context, c Connector, request func(*Session) error) error {
	s, err := p.acquire(c)
	if err != nil {
		return err
	}
	spoilt := false
	defer func() { p.release(s, spoilt) }()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.ready:
	}
	if s.err != nil {
		return s.err
	}
	err = request(s.session)
	_, lost := errors.AsType[*transport.Error](err)
	if spoilt = lost || errors.Is(err, errTimeout); spoilt && !errors.Is(err, ErrSignIn) {
		return fmt.Errorf("%w\nWhether the call took effect is unknown: check before you repeat it. The next call connects afresh", err)
	}
	return err
}

func (p *Pool) acquire(c Connector) (*slot, error) {
	server, _ := c.resolved() // connecting reports it
	raw, _ := json.Marshal(server)
	key := digest(fmt.Sprintf("%s %q %q", raw, map[bool]string{true: c.Workspace}[c.Origin != ""], slices.Sorted(slices.Values(sandbox.Inherit(c.Environ)))))
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errors.New("the host is stopping")
	} else if p.slots == nil {
		p.slots = map[string]*slot{}
	}
	if s := p.slots[key]; s != nil && s.broken() {
		p.retire(s)
	}
	if p.slots[key] == nil {
		p.slots[key] = p.connect(key, c)
	}
	s := p.slots[key]
	s.users++
	s.idle.Stop()
	return s, nil
}

func (p *Pool) connect(key string, c Connector) *slot {
	ctx, end := context.WithCancel(context.Background())
	s := &slot{key: key, name: c.Name, ready: make(chan struct{}), end: end}
	s.idle = time.AfterFunc(idleTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.retire(s)
	})
	p.living.Go(func() {
		s.session, s.err = c.Connect(ctx)
		if close(s.ready); s.err == nil {
			<-ctx.Done()
			s.session.Close()
		}
	})
	return s
}

func (s *slot) broken() bool {
	select {
	case <-s.ready:
		return s.err != nil || s.session.over()
	default:
		return false
	}
}

func (p *Pool) release(s *slot, spoilt bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.users--; spoilt || p.slots[s.key] != s || s.broken() {
		p.retire(s)
	} else if s.users == 0 {
		s.idle.Reset(idleTime)
	}
}

// retire takes a slot out of use, and ends it once its requests have.
func (p *Pool) retire(s *slot) {
	if p.slots[s.key] == s {
		delete(p.slots, s.key)
	}
	if s.users == 0 {
		s.idle.Stop()
		s.end()
	}
}

// Drop stops the connector with this name, once its calls have ended.
func (p *Pool) Drop(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.slots {
		if s.name == name {
			p.retire(s)
		}
	}
}

// Close returns once every server has been stopped. The requests under way must have been cancelled.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for _, s := range p.slots {
		s.end()
		p.retire(s)
	}
	p.mu.Unlock()
	p.living.Wait()
}
