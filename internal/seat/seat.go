// Package seat gives an actor its place in a conversation: the events of its
// slice in order, a way to propose that survives loss, and background work.
//
// A member only folds events and then acts on what is still to do. Starting,
// restarting after a panic and resuming after a crash are therefore one path.
package seat

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"orkas/events"
)

// Chat is one turn of a conversation, as its actors reach it.
type Chat struct {
	Conn interface {
		Publish(subject string, data []byte) error
	}
	Feed         Feed
	Conversation string
}

// Feed has a conversation's events: all of them in the host, and one worker's slice on a node.
type Feed interface {
	Listen(wants func(*events.Event) bool, deliver func(*events.Event)) (past []*events.Event, stop func())
	Close()
}

// Place says who sits in a seat, and for which turn and task.
type Place struct {
	Name       string
	Turn, Task int
	// Since is the event that set this work running. The seat is for that one spell of it: a task that runs again gets another.
	Since uint64
}

// Member is the behaviour of a seated actor.
type Member interface {
	// Sees selects the member's slice. It is called from other goroutines.
	Sees(e *events.Event) bool
	// Apply folds in the next event of the slice.
	Apply(e *events.Event)
	// Act starts whatever the events so far call for and has not been started. It must not block.
	Act(s *Seat)
}

// Seat is an actor that runs a Member. Each incarnation needs a new one of both.
type Seat struct {
	Place
	chat   Chat
	member Member

	// seq is the last event applied: the mailbox of a restarted actor may still hold older ones.
	seq    uint64
	outbox outbox
	life   context.Context
	end    func()
	send   func(continuation)
}

// continuation is work handed back to the incarnation that began it.
type continuation struct {
	seat *Seat
	run  func()
}

// New seats a member.
func New(chat Chat, place Place, member Member) *Seat {
	return &Seat{Place: place, chat: chat, member: member, end: func() {}}
}

// Receive implements actor.Actor.
func (s *Seat) Receive(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *actor.Started:
		s.join(ctx.ActorSystem().Root, ctx.Self())
	case *actor.Restarting, *actor.Stopping:
		s.end()
		return
	case *events.Event:
		s.apply(message)
	case continuation:
		if message.seat != s || s.life.Err() != nil {
			return
		}
		message.run()
	default:
		return
	}
	if s.life.Err() == nil {
		s.member.Act(s)
	}
}

func (s *Seat) join(root *actor.RootContext, self *actor.PID) {
	s.send = func(c continuation) { root.Send(self, c) }
	life, cancel := context.WithCancel(context.Background())
	past, stop := s.chat.Feed.Listen(func(e *events.Event) bool { return s.member.Sees(e) || s.over(e) }, func(e *events.Event) { root.Send(self, e) })
	s.life, s.end = life, sync.OnceFunc(func() {
		cancel()
		stop()
		s.outbox.close()
	})
	for _, e := range past {
		s.apply(e)
	}
}

func (s *Seat) over(e *events.Event) bool {
	return s.Task != 0 && e.Task == s.Task && e.Seq > s.Since && (e.Kind == events.TaskEnded || e.Kind == events.TaskPaused)
}

func (s *Seat) apply(e *events.Event) {
	if s.over(e) {
		s.end()
	} else if e.Seq > s.seq {
		s.seq = e.Seq
		s.Withdraw(e.ID)
		s.member.Apply(e)
	}
}

// Go runs work in a goroutine, and then the function that it returns in the
// actor. A panic in either is the actor's. The work's context ends with the
// incarnation or when cancel is called, and its outcome is then dropped.
func (s *Seat) Go(work func(ctx context.Context) (then func())) (cancel func()) {
	ctx, cancel := context.WithCancel(s.life)
	Dispatcher{}.Schedule(func() {
		var then func()
		defer func() {
			if reason := recover(); reason != nil {
				stack := debug.Stack()
				then = func() { panic(fmt.Sprintf("%v\n%s", reason, stack)) }
			}
			s.Post(ctx, func() {
				defer cancel()
				then()
			})
		}()
		then = work(ctx)
	})
	return cancel
}

// Post runs a function in the actor, unless ctx has ended by then. It is safe to call from any goroutine.
func (s *Seat) Post(ctx context.Context, run func()) {
	s.send(continuation{s, func() {
		if ctx.Err() == nil {
			run()
		}
	}})
}
