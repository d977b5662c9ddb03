package host

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/rs/zerolog"

	"orkas/internal/seat"
)

const (
	// An actor that panics more than maxRestarts times in restartWindow is given up.
	maxRestarts   = 5
	restartWindow = time.Hour
)

// suspend asks for turns to be put aside, because the host is leaving.
type suspend struct{}

// supervise is the root actor. Its children are the rooms, one for each conversation in use.
func (h *Host) supervise(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *sitting:
		switch id := message.terms.Conversation; {
		case h.leaving.Err() != nil:
			message.leave()
			message.ready(errNotNow)
		case h.rooms.get(id) != nil:
			message.leave()
			message.ready(nil)
		default:
			h.rooms.add(id, message)
			spawn(ctx, id, h.props(func() actor.Actor { return newRoom(h, message) }))
		}
	case *actor.Terminated:
		s := h.rooms.remove(path.Base(message.Who.Id))
		s.ready(fmt.Errorf("the conversation could not be opened: %s has the details", h.Home.Log()))
		s.leave()
		// protoactor leaves children that have ended in the spare end of this slice, with all their memory.
		children := ctx.Children()
		clear(children[len(children):cap(children)])
		h.worked.Store(true)
		h.rested(s.terms.Conversation)
	case suspend:
		for _, room := range ctx.Children() {
			ctx.Send(room, message)
		}
	}
}

func (h *Host) props(produce actor.Producer) *actor.Props {
	return actor.PropsFromProducer(produce, actor.WithDispatcher(seat.Dispatcher{}),
		actor.WithSupervisor(restarts(h.Log)), actor.WithReceiverMiddleware(h.Middleware...))
}

func spawn(ctx actor.Context, name string, props *actor.Props) *actor.PID {
	pid, err := ctx.SpawnNamed(props, name)
	if err != nil {
		panic(fmt.Errorf("spawn %s: %w", name, err))
	}
	return pid
}

// restarts restarts an actor that panics, and no other.
func restarts(log zerolog.Logger) actor.SupervisorStrategy {
	return actor.NewOneForOneStrategy(maxRestarts, restartWindow, func(reason any) actor.Directive {
		log.Error().Str("reason", fmt.Sprint(reason)).Msg("an actor panicked")
		return actor.RestartDirective
	})
}

// roomTable lists the conversations that have a room. Only the root actor changes it.
type roomTable struct {
	mu       sync.Mutex
	sittings map[string]*sitting
}

func (t *roomTable) add(id string, s *sitting) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sittings == nil {
		t.sittings = map[string]*sitting{}
	}
	t.sittings[id] = s
}

func (t *roomTable) remove(id string) *sitting {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.sittings, id)
	return t.sittings[id]
}

func (t *roomTable) get(id string) *sitting {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sittings[id]
}

func (t *roomTable) ids() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.sittings))
}

func (t *roomTable) count() int { return len(t.ids()) }
