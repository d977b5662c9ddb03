package nodes

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"orkas/events"
	"orkas/internal/seat"
)

// Post is one spell of a task that a node is to work on. It outlives its relay's restarts.
type Post struct {
	Desk *Desk
	Chat seat.Chat
	// Sees selects what the worker and its runner would see if they sat on the desktop.
	Sees func(*events.Event) bool
	// Assignment has all but what the relay knows best: the protocol, the place and the past.
	Assignment Assignment

	// passed is the last event that any node has been sent.
	passed atomic.Uint64
}

// Relay is a seat.Member that sits in for a worker and its tool runner.
type Relay struct {
	post    *Post
	started bool

	mu    sync.Mutex
	fresh []*events.Event
	// news has a value while fresh may have events.
	news chan struct{}
}

// NewRelay returns a relay that has seen nothing yet.
func NewRelay(post *Post) *Relay { return &Relay{post: post, news: make(chan struct{}, 1)} }

// Sees implements seat.Member.
func (r *Relay) Sees(e *events.Event) bool { return r.post.Sees(e) }

// Apply implements seat.Member.
func (r *Relay) Apply(e *events.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fresh = append(r.fresh, e)
	select {
	case r.news <- struct{}{}:
	default:
	}
}

func (r *Relay) take() (fresh []*events.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fresh, r.fresh = r.fresh, nil
	return fresh
}

// Act implements seat.Member.
func (r *Relay) Act(s *seat.Seat) {
	if r.started {
		return
	}
	r.started = true
	d := &dispatch{Post: r.post, relay: r, place: s.Place, announce: s.Announce, task: taskKey(r.post.Chat.Conversation, s.Task)}
	s.Go(func(ctx context.Context) func() {
		err := d.run(ctx)
		d.catchUp()
		return func() { // never run once ctx has ended, which is the only way for err to be nil
			id := fmt.Sprint(lostID, s.Task, ".", s.Since)
			s.Propose(events.Event{ID: id, Kind: events.Failure, Data: events.Data{Text: d.effects.explain(err.Error())}})
		}
	})
}
