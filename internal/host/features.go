package host

import (
	"errors"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"orkas/actors/toolrunner"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/projections"
)

// feature is a part of the product that a turn can do without. Any of its functions may be nil.
// One that is not in use must cost a start or a turn next to nothing.
type feature struct {
	// start serves its control calls and begins its background work, which ends with Host.leaving.
	start func() error
	// busy keeps an idle host from leaving.
	busy func() bool
	// stop returns once it no longer uses the journal. It is called even if start was not.
	stop func()
	// join adds it to a turn whose settings, team and services have been read, and whose sandbox is yet to be fixed.
	join func(s *sitting, terminal *control.Terminal) (part, error)
	// rested hears that a conversation's room has closed. It must not block.
	rested func(conversation string)
	// forget drops what it keeps of a conversation that is being deleted.
	forget func(conversation string) error
	// purge follows one or many calls of forget, for what is too costly to do for each.
	purge func() error
}

// part is a feature's share of one turn. Any of its functions may be nil.
type part struct {
	// brief adds to what an agent is given. It runs in the room's actor, so it must be quick.
	brief func(definition *config.Agent, brief *agent.Brief)
	// hire spawns a worker's actors in place of the usual ones, or returns nil.
	hire func(r *room, p post) []*actor.PID
	// quiet returns once what it started can no longer change files. It is called before the turn's changes are recorded.
	quiet func()
	// leave is called once the room has closed or has failed to open. It must not block.
	leave func()
}

// post is a task that needs a worker.
type post struct {
	definition *config.Agent
	task       projections.Task
	holdsFloor bool
	brief      agent.Brief
	bench      *toolrunner.Bench
}

// allFeatures are in the order in which they join a turn.
func (h *Host) allFeatures() []feature {
	return []feature{
		h.skillsFeature(), h.connectorsFeature(), h.externalFeature(), h.recallFeature(), h.memoryFeature(), h.schedulesFeature(), h.syncFeature(), h.nodesFeature(),
	}
}

func (h *Host) startFeatures() error {
	for _, f := range h.features {
		if f.start == nil {
			continue
		} else if err := f.start(); err != nil {
			return err
		}
	}
	return nil
}

func (h *Host) featuresBusy() bool {
	return slices.ContainsFunc(h.features, func(f feature) bool { return f.busy != nil && f.busy() })
}

func (h *Host) stopFeatures() {
	for _, f := range h.features {
		if f.stop != nil {
			f.stop()
		}
	}
}

func (h *Host) rested(conversation string) {
	h.undo.Rest(conversation)
	for _, f := range h.features {
		if f.rested != nil {
			f.rested(conversation)
		}
	}
}

func (h *Host) forget(conversation string) (err error) {
	for _, f := range h.features {
		if f.forget != nil {
			err = errors.Join(err, f.forget(conversation))
		}
	}
	return err
}

func (h *Host) purge() error {
	err := h.journal.Scrub()
	for _, f := range h.features {
		if f.purge != nil {
			err = errors.Join(err, f.purge())
		}
	}
	return err
}

func (s *sitting) join(features []feature, terminal *control.Terminal) error {
	for _, f := range features {
		if f.join == nil {
			continue
		}
		p, err := f.join(s, terminal)
		if err != nil {
			return err
		}
		s.parts = append(s.parts, p)
	}
	return nil
}

func (s *sitting) leave() {
	for _, p := range s.parts {
		if p.leave != nil {
			p.leave()
		}
	}
}

func (s *sitting) quiet() {
	for _, p := range s.parts {
		if p.quiet != nil {
			p.quiet()
		}
	}
}
