package host

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"orkas/actors/toolrunner"
	"orkas/actors/worker"
	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/control"
	"orkas/internal/nodes"
	"orkas/internal/seat"
)

func (h *Host) nodesFeature() feature {
	var server *nodes.Server
	// desks end after the rooms do, or a relay would take the host's leaving for the loss of the hub.
	var desks sync.Map
	life, end := context.WithCancel(context.Background())
	return feature{
		start: func() (err error) {
			if h.Node != nil {
				server, err = h.serveNode()
			}
			return err
		},
		stop: func() {
			if end(); server != nil {
				server.Close()
			}
			// A desk tells its nodes to stop before it closes, but one that is still dialling has nothing to tell.
			patience, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			for _, closed := range desks.Range {
				select {
				case <-closed.(chan struct{}):
				case <-patience.Done():
				}
			}
		},
		join: func(s *sitting, _ *control.Terminal) (part, error) {
			if s.terms.Ticket == jobTicket {
				return part{}, nil
			}
			roster, err := nodes.LoadRoster(h.Home)
			if s.warn(err); len(roster.Nodes) == 0 {
				return part{}, nil
			}
			desk, closed := nodes.NewDesk(roster), make(chan struct{})
			ctx, leave := context.WithCancel(life)
			desks.Store(desk, closed)
			go func() {
				defer desks.Delete(desk)
				defer close(closed)
				desk.Run(ctx, h.Home)
			}()
			s.team = roster.Enlist(s.team)
			return part{hire: hireRemotely(desk, roster.Agents()), leave: leave}, nil
		},
	}
}

func hireRemotely(desk *nodes.Desk, remote []string) func(*room, post) []*actor.PID {
	return func(r *room, p post) []*actor.PID {
		if !slices.Contains(remote, p.definition.Name) {
			return nil
		}
		absent, runner := worker.New(agent.Brief{}, p.definition, p.task, false), toolrunner.New(p.bench)
		relayed := &nodes.Post{
			Desk: desk, Chat: r.chat, Sees: func(e *events.Event) bool { return absent.Sees(e) || runner.Sees(e) },
			Assignment: nodes.Assignment{Facing: p.task.Facing, HoldsFloor: p.holdsFloor, TurnStarted: r.turnStarted, Inherited: p.bench.Inherited},
		}
		return []*actor.PID{r.spawnSeat("relay", p.definition.Name, p.task.Index, func() seat.Member { return nodes.NewRelay(relayed) })}
	}
}
