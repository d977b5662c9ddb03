package connectors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"orkas/internal/launcher"
	"orkas/internal/version"
)

const (
	// connectTime lets npx or uvx fetch a server first.
	connectTime = 2 * time.Minute
	// probeTime is how long a server has to answer server/discover, which some older ones pass over in silence.
	probeTime = 2 * time.Second
	// exitTime is how long a program's exit is awaited once its output has closed.
	exitTime = time.Second
)

// Session is a connection to a server.
type Session struct {
	Connector
	client       *client.Client
	instructions string
	// One of process and courier is set.
	process *launcher.Process
	courier *courier

	// life ends once the connection is of no more use, with the reason.
	life context.Context
	lose context.CancelCauseFunc

	// listing is held while the server's lists are fetched and stored.
	listing sync.Mutex
	latest  *Listing
	changed chan struct{}
}

// Connect starts or reaches the server, and stores what it offers. The caller must close the session.
func (c Connector) Connect(ctx context.Context) (*Session, error) {
	server, err := c.resolved()
	if err != nil {
		return nil, c.failure(err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, connectTime, fmt.Errorf("it did not answer within %v", connectTime))
	defer cancel()
	known, kind := c.summary(), cmp.Or(server.Transport, HTTP)
	legacy := known != nil && known.Legacy
	s, err := c.attempt(ctx, server, kind, legacy)
	// A server may have been upgraded, or be one of the older programs that exit at any first request but initialize.
	if err != nil && ctx.Err() == nil && !errors.Is(err, ErrSignIn) && !errors.Is(err, errTooMuch) && !errors.Is(err, errTooMany) && (legacy || kind == Stdio) {
		s, err = c.attempt(ctx, server, kind, !legacy)
	}
	if server.Transport == "" && errors.Is(err, transport.ErrLegacySSEServer) {
		s, err = c.attempt(ctx, server, SSE, true)
	}
	if err != nil {
		return nil, c.failure(err)
	}
	go s.followChanges()
	return s, nil
}

func (c Connector) attempt(ctx context.Context, server Server, kind string, legacy bool) (*Session, error) {
	s := &Session{Connector: c, changed: make(chan struct{}, 1)}
	s.life, s.lose = context.WithCancelCause(context.Background())
	wire, err := s.open(server, kind)
	if err != nil {
		s.lose(err)
		return nil, err
	}
	options := []client.ClientOption{client.WithDiscoverTimeout(probeTime)}
	if legacy || kind == SSE {
		options = append(options, client.WithProtocolVersion(mcp.LATEST_LEGACY_PROTOCOL_VERSION))
	}
	s.client = client.NewClient(wire, options...)
	s.client.OnConnectionLost(func(err error) {
		if !errors.Is(err, errTooMuch) {
			err = errors.New("the connection was lost")
		}
		s.lose(err)
	})
	s.client.OnNotification(func(n mcp.JSONRPCNotification) {
		if strings.HasSuffix(n.Method, "/list_changed") {
			select {
			case s.changed <- struct{}{}:
			default:
			}
		}
	})
	if _, err := await(ctx, s, s.greet); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) greet(ctx context.Context) (*Listing, error) {
	if err := s.client.Start(s.life); err != nil {
		return nil, err
	}
	hello := mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "orkas", Version: version.Number}}}
	answer, err := s.client.Initialize(ctx, hello)
	if _, lost := errors.AsType[*transport.Error](err); err != nil && !lost && s.process != nil {
		answer, err = s.client.Initialize(ctx, hello) // a newer server that was still starting when it was probed
	}
	if err != nil {
		return nil, err
	}
	s.instructions = answer.Instructions
	return s.relist(ctx)
}

func (s *Session) relist(ctx context.Context) (*Listing, error) {
	s.listing.Lock()
	defer s.listing.Unlock()
	listing, err := s.list(ctx)
	if err == nil {
		s.latest = listing
		_ = s.keep(listing, !mcp.IsModernProtocol(s.client.ProtocolVersion())) // without it the next turn looks the tools up
	}
	return listing, err
}

// Offers returns the server's latest lists.
func (s *Session) Offers() *Listing {
	s.listing.Lock()
	defer s.listing.Unlock()
	return s.latest
}

// followChanges lists again whenever the server says that a list has changed, but at most once a second.
func (s *Session) followChanges() {
	for {
		select {
		case <-s.life.Done():
			return
		case <-s.changed:
			ctx, cancel := context.WithTimeout(s.life, connectTime)
			_, _ = s.relist(ctx) // the old lists stand
			cancel()
			time.Sleep(time.Second)
		}
	}
}

// Refresh connects once, and returns what the server offers.
func (c Connector) Refresh(ctx context.Context) (*Listing, error) {
	s, err := c.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.Offers(), nil
}

// Close returns once the server's program, if it has one, has ended.
func (s *Session) Close() {
	s.lose(errors.New("it was stopped"))
	if s.process != nil {
		s.process.Stop()
	}
	_ = s.client.Close() // there is no more to be done about it
	if s.courier != nil {
		s.courier.web.CloseIdleConnections()
	}
	s.Offers() // waits for a listing that is being stored
}

// over reports whether the next request needs another session.
func (s *Session) over() bool {
	if s.process != nil {
		select {
		case <-s.process.Done():
			return true
		default:
		}
	}
	return s.life.Err() != nil
}
