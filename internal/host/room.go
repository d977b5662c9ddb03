package host

import (
	"fmt"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"orkas/actors/commander"
	"orkas/actors/floor"
	"orkas/actors/toolrunner"
	"orkas/actors/worker"
	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/bus"
	"orkas/internal/seat"
	"orkas/internal/tools"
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
	// crews holds the agent and the runner of each task; task 0 is the commander's.
	crews   map[int][]*actor.PID
	closing bool
}

func newRoom(h *Host, s *sitting) *room {
	return &room{host: h, sitting: s, crews: map[int][]*actor.PID{}}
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
	feed, err := bus.OpenFeed(h.bus.Conn, h.journal, s.terms.Conversation, log)
	if err != nil {
		return err
	}
	if !s.begun {
		s.terms.Opened, s.begun = feed.Head(), true
	}
	r.chat = seat.Chat{Conn: h.bus.Conn, Feed: feed, Conversation: s.terms.Conversation}
	r.seat = seat.New(r.chat, seat.Place{Name: events.Host}, r)
	r.shell = sandbox.NewExecutor(s.policy, s.environ, h.Home.Scratch())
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
	r.shell.Close()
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
	if e.Kind == events.TurnStarted {
		r.turnStarted, r.seat.Turn = e.Time, e.Turn
	}
}

// Act implements seat.Member.
func (r *room) Act(*seat.Seat) {
	var wanted []int
	if r.running() {
		wanted = append([]int{0}, r.ledger.Running...)
	}
	for task, crew := range r.crews {
		if !slices.Contains(wanted, task) {
			delete(r.crews, task)
			r.seat.Withdraw(r.failureID(task))
			for _, pid := range crew {
				r.ctx.Stop(pid)
			}
		}
	}
	for _, task := range wanted {
		if _, hired := r.crews[task]; !hired {
			r.crews[task] = r.hire(task)
		}
	}
}

func (r *room) hire(task int) []*actor.PID {
	s, name := r.sitting, events.Commander
	brief := s.brief(nil, r.turnStarted, &r.host.cooldowns)
	newAgent := func() *agent.Agent { return commander.New(brief, s.team) }
	if task != 0 {
		name = r.ledger.Task(task).Assignee
		definition := s.team.Find(name)
		if definition == nil {
			r.giveUp(task, "its agent file is gone")
			return nil
		}
		brief = s.brief(definition, r.turnStarted, &r.host.cooldowns)
		newAgent = func() *agent.Agent { return worker.New(brief, definition, task) }
	}
	bench := &toolrunner.Bench{
		Task: task, Tools: brief.Tools, Workspace: tools.Workspace{Files: s.policy, Shell: r.shell},
		Redactor: s.terms.Redactor, Inherited: r.chat.Feed.Head(),
	}
	return []*actor.PID{
		r.spawnSeat("runner", events.Tools, task, func() seat.Member { return toolrunner.New(bench) }),
		r.spawnSeat("agent", name, task, func() seat.Member { return newAgent() }),
	}
}

func (r *room) spawnSeat(job, name string, task int, newMember func() seat.Member) *actor.PID {
	chat, place := r.chat, seat.Place{Name: name, Turn: r.turn.Turn, Task: task}
	return spawn(r.ctx, fmt.Sprint(job, task), r.host.props(func() actor.Actor { return seat.New(chat, place, newMember()) }))
}

// mourn handles the end of a child that the room did not stop: the floor's,
// whose work is over, or that of an actor which would not stop panicking.
func (r *room) mourn(child *actor.PID) {
	if child.Equal(r.floor) {
		r.ctx.Stop(r.ctx.Self())
	}
	for task, crew := range r.crews {
		if slices.ContainsFunc(crew, child.Equal) {
			r.giveUp(task, "a fault in Orkas crashed it again and again; "+r.host.Home.Log()+" has the details")
		}
	}
}

func (r *room) giveUp(task int, reason string) {
	r.seat.Propose(events.Event{ID: r.failureID(task), Kind: events.Failure, Task: task, Data: events.Data{Text: reason}})
}

func (r *room) failureID(task int) string { return fmt.Sprintf("lost.%d.%d", r.turn.Turn, task) }

// suspend journals that the turn was put aside, so that it does not count as a crash.
func (r *room) suspend() {
	r.sitting.ready(errNotNow)
	if !r.running() || r.host.journal.Failure() != nil {
		r.ctx.Stop(r.ctx.Self())
		return
	}
	r.seat.Propose(events.Event{ID: events.NewID(), Kind: events.TurnInterrupted, Data: events.Data{Text: "the host was stopped"}})
}
