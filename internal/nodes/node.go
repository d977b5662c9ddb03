package nodes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/hub"
)

// MaxSlots is the most tasks that a node works on at once.
const MaxSlots = 256

// Node is what a machine offers, and with what.
type Node struct {
	Pairing
	Slots int
	// Terminal has the workspace, keys and environment of every task.
	Terminal control.Terminal
	// Lost is told if the hub turns the node away for good.
	Lost func(error)
}

// Hire works on a job until ctx ends. It returns sooner only with the reason why it cannot.
type Hire func(ctx context.Context, job *Job) error

// Server is a node at work.
type Server struct {
	*Node
	profiles map[string]Profile
	hire     Hire
	log      zerolog.Logger
	conn     *nats.Conn
	life     context.Context
	end      context.CancelFunc
	working  sync.WaitGroup

	mu   sync.Mutex
	jobs map[route]*Job
	// queue has the node's places in its agents' queue groups, which it holds only while it has a free slot.
	queue []*nats.Subscription
}

// Serve returns once the node takes offers. It works until ctx ends, and must then be closed.
func (n *Node) Serve(ctx context.Context, profiles map[string]Profile, hire Hire, log zerolog.Logger) (_ *Server, err error) {
	s := &Server{Node: n, profiles: profiles, hire: hire, log: log, jobs: map[route]*Job{}}
	s.life, s.end = context.WithCancel(ctx)
	s.conn, err = hub.Dial(n.Address, nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { log.Warn().Msg("lost the hub, and trying again") }),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info().Msg("back at the hub") }),
		nats.ClosedHandler(func(*nats.Conn) { n.Lost(n.turnedAway()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				n.Lost(forbidden(err))
			}
		}))
	if errors.Is(err, hub.ErrRefused) {
		return nil, n.turnedAway()
	} else if err != nil {
		return nil, err
	} else if err := s.listen(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (n *Node) turnedAway() error {
	return fmt.Errorf("the hub at %s does not admit the node %s: on the desktop, `orkas node add` gives it a new URL", n.Address, n.Name)
}

func forbidden(err error) error {
	return fmt.Errorf("%w: the node's login needs the permissions that `orkas node add` printed", err)
}

func (s *Server) listen() error {
	for _, agent := range s.Agents {
		for pattern, handle := range map[string]nats.MsgHandler{
			subject(agent, offers, s.Name): s.consider, subject(agent, slice, s.Name, "*", "*"): s.deliver,
			subject(agent, roll): func(*nats.Msg) { s.report(agent) },
		} {
			if _, err := s.conn.Subscribe(pattern, handle); err != nil {
				return err
			}
		}
	}
	s.vacate(route{})
	if err := s.conn.Flush(); err != nil {
		return err
	} else if err := s.conn.LastError(); errors.Is(err, nats.ErrPermissionViolation) {
		return forbidden(err)
	}
	return nil
}

// Close gives back the tasks under way, and returns once their commands have ended.
func (s *Server) Close() {
	s.mu.Lock()
	s.end()
	s.takeOffers()
	s.mu.Unlock()
	s.working.Wait()
	_ = s.conn.FlushTimeout(time.Second) // a desktop that misses it runs out of patience
	s.conn.Close()
}

func (s *Server) free() bool { return len(s.jobs) < s.Slots && s.life.Err() == nil }

// takeOffers joins or leaves the queue groups. Either fails only once the connection has closed for good.
func (s *Server) takeOffers() {
	if !s.free() {
		for _, place := range s.queue {
			_ = place.Unsubscribe()
		}
		s.queue = nil
	} else if s.queue == nil {
		for _, agent := range s.Agents {
			if place, err := s.conn.QueueSubscribe(subject(agent, offers), queueGroup, s.consider); err == nil {
				s.queue = append(s.queue, place)
			}
		}
	}
}

func (s *Server) report(agents ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, agent := range agents {
		if s.life.Err() == nil {
			s.Key.publish(s.conn, subject(agent, here, s.Name), line(presence{s.profiles[agent], s.Terminal.Workspace, s.Slots, len(s.jobs)}))
		}
	}
}

// consider keeps a slot for an offer, if one is free. An offer that is passed over is made again.
func (s *Server) consider(m *nats.Msg) {
	var o offer
	if json.Unmarshal(m.Data, &o) != nil || !events.ValidID(o.Task) || !events.ValidID(o.Nonce) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for held := range s.jobs {
		if held.task == o.Task { // the same offer again, or an earlier attempt whose commands may still be running
			return
		}
	}
	if !s.free() {
		return
	}
	offered, _ := routeOf(m.Subject)
	job := s.newJob(route{offered.agent, s.Name, o.Task, o.Nonce + events.NewID()}, o.Patience)
	s.jobs[job.route] = job
	s.takeOffers()
	s.working.Go(func() {
		job.run()
		s.vacate(job.route)
	})
}

func (s *Server) vacate(r route) {
	s.mu.Lock()
	delete(s.jobs, r)
	s.takeOffers()
	s.mu.Unlock()
	s.report(s.Agents...)
}

func (s *Server) deliver(m *nats.Msg) {
	to, _ := routeOf(m.Subject)
	f, ok := s.Key.frame(m)
	if !ok {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if job := s.jobs[to]; job != nil {
		select {
		case job.inbox <- f:
		default: // its cursor asks for it again
		}
	} else if f.signal != over {
		s.Key.end(s.conn, to.subject(say), "no longer has the task, as after a restart")
	}
}
