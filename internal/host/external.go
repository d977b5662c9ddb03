package host

import (
	"os"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"orkas/actors/toolrunner"
	"orkas/actors/worker"
	"orkas/internal/control"
	"orkas/internal/external"
	"orkas/internal/seat"
)

func (h *Host) externalFeature() feature {
	// all is held for reading by each program that runs.
	var all sync.RWMutex
	return feature{
		start: func() error { return os.RemoveAll(h.Home.Bridges()) }, // what a crash has left
		stop:  func() { drain(&all) },
		join: func(s *sitting, _ *control.Terminal) (part, error) {
			s.secrets = append(s.secrets, external.Secrets(s.team, s.environ)...)
			var turn sync.RWMutex
			return part{
				hire:  func(r *room, p post) []*actor.PID { return r.hireExternal(p, all.RLocker(), turn.RLocker()) },
				quiet: func() { drain(&turn) },
			}, nil
		},
	}
}

// drain waits for those who hold a lock.
func drain(lock sync.Locker) {
	lock.Lock()
	defer lock.Unlock()
}

// hireExternal spawns an external agent, which holds both locks while its program runs, and the runner of what it calls through the bridge.
func (r *room) hireExternal(p post, host, turn sync.Locker) []*actor.PID {
	if p.definition.External == nil {
		return nil
	}
	s := r.sitting
	running := func() (done func()) {
		host.Lock()
		turn.Lock()
		return func() { turn.Unlock(); host.Unlock() }
	}
	return r.spawnCrew(p.bench, func() seat.Member {
		outside := worker.Outside{
			Home: s.home, Environ: s.environ, Undo: p.bench.Workspace.Undo, Running: running, Approvals: &toolrunner.Approvals{Inherited: p.bench.Inherited},
		}
		return worker.NewExternal(outside, p.brief, p.definition, p.task, p.holdsFloor)
	})
}
