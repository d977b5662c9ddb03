package host

import (
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"orkas/actors/floor"
	"orkas/actors/toolrunner"
	"orkas/events"
	"orkas/internal/bus"
	"orkas/internal/seat"
	"orkas/projections"
	"orkas/sandbox"
)

// room supervises the actors of one conversation. It passes no messages
// between them: it follows the chat like any member, and keeps an agent and a
// tool runner alive for each task in progress. It ends when its floor does.
type room struct {
	host    *Host
	sitting *sitting
	ctx     actor.Context

	chat  seat.Chat
	seat  *seat.Seat
	shell *sandbox.Executor

	turn        projections.Floor
	turnStarted time.Time
	ledger      projections.Ledger

	floor *actor.PID
	crews map[int]crew
	// approvals are for the room's own requests, as the turn closes.
	approvals         toolrunner.Approvals
	settling, closing bool
}

func newRoom(h *Host, s *sitting) *room {
	return &room{host: h, sitting: s, crews: map[int]crew{}}
}

// Receive implements actor.Actor.
func (r *room) Receive(ctx actor.Context) {
	r.ctx = ctx
	switch message := ctx.Message().(type) {
	case *actor.Started:
		if err := r.open(); err != nil {
			r.sitting.ready(err)
			ctx.Stop(ctx.Self())
		}
	case *actor.Restarting, *actor.Stopping:
		r.close()
		return
	case *actor.Terminated:
		if !r.closing {
			r.mourn(message.Who)
		}
	case suspend:
		r.suspend()
	}
	if r.seat != nil {
		r.seat.Receive(ctx)
	}
}

func (r *room) open() error {
	h, s := r.host, r.sitting
	log := h.Log.With().Str("conversation", s.terms.Conversation).Logger()
	feed, err := bus.OpenFeed(h.bus.Conn, h.journal, s.terms.Conversation, h.Home.Attached, log)
	if err != nil {
		return err
	}
	if !s.begun {
		s.terms.Opened, s.begun = feed.Head(), true
	}
	r.chat = seat.Chat{Conn: h.bus.Conn, Feed: feed, Conversation: s.terms.Conversation}
	r.seat = seat.New(r.chat, seat.Place{Name: events.Host}, r)
	if r.approvals.Inherited = feed.Head(); s.policy != nil {
		r.shell = h.shells.Executor(s.policy, s.shellEnviron(), s.terms.Conversation)
	}
	r.floor = spawn(r.ctx, "floor", h.props(func() actor.Actor {
		return &floor.Actor{Terms: s.terms, Journal: h.journal, Conn: h.bus.Conn, Log: log, Ready: func() { s.ready(nil) }}
	}))
	return nil
}

func (r *room) close() {
	r.closing = true
	if r.seat == nil {
		return
	}
	r.seat.Receive(r.ctx)
	r.chat.Feed.Close()
	if r.shell != nil {
		// There is nobody left to ask about what changed without consent.
		if err := r.shell.Revert(r.shell.Close()); err != nil {
			r.host.Log.Error().Err(err).Msg("put back guarded files")
		}
	}
	if err := r.host.journal.Failure(); err != nil {
		r.seat.Announce(events.Fault, err.Error())
	}
}

func (r *room) running() bool { return r.turn.RunningSince(r.sitting.terms.Opened) }

// Sees implements seat.Member.
func (r *room) Sees(e *events.Event) bool { return !e.Kind.ToolTraffic() }

// Apply implements seat.Member.
func (r *room) Apply(e *events.Event) {
	r.turn.Apply(e)
	r.ledger.Apply(e)
	if r.settling {
		r.approvals.Apply(e)
	}
	if e.Kind == events.TurnStarted {
		r.turnStarted, r.seat.Turn = e.Time, e.Turn
	}
}

// Act implements seat.Member.
func (r *room) Act(*seat.Seat) {
	r.staff()
	if r.running() && r.turn.Closing != nil && !r.settling {
		r.settle()
	}
}

// mourn handles the end of a child that the room did not stop: the floor's,
// whose work is over, or that of an actor which would not stop panicking.
func (r *room) mourn(child *actor.PID) {
	if child.Equal(r.floor) {
		r.ctx.Stop(r.ctx.Self())
	}
	for task, crew := range r.crews {
		if slices.ContainsFunc(crew.pids, child.Equal) {
			r.giveUp(task, "a fault in Orkas crashed it again and again; "+r.host.Home.Log()+" has the details")
		}
	}
}

// suspend journals that the turn was put aside, so that it does not count as a crash.
func (r *room) suspend() {
	r.sitting.ready(errNotNow)
	if !r.running() || r.host.journal.Failure() != nil {
		r.ctx.Stop(r.ctx.Self())
		return
	}
	r.seat.Propose(events.Event{ID: events.NewID(), Kind: events.TurnInterrupted, Data: events.Data{Text: "the host was stopped"}})
}
