package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"orkas/actors/floor"
	"orkas/actors/toolrunner"
	"orkas/actors/worker"
	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/nodes"
	"orkas/internal/seat"
	"orkas/internal/tools"
	"orkas/projections"
	"orkas/providers"
)

const (
	// jobTicket marks a sitting that is for another machine's task. It has no floor, and passes no task on.
	jobTicket = "job"
	// resultsLife is how long a task's files of connectors' results are kept, since a node is not told whether the task will go on.
	resultsLife = 7 * 24 * time.Hour
	jobNote     = "You work on a machine of your own. Files that are named to you may be on another, where you cannot reach them, " +
		"and nobody there can read yours: put what they need in your answer."
)

// serveNode checks the settings that the node's tasks will have, and offers its agents.
func (h *Host) serveNode() (*nodes.Server, error) {
	s, err := h.jobSitting(events.NewID())
	if err != nil {
		return nil, err
	}
	defer s.leave()
	for _, warning := range s.warnings {
		h.Log.Warn().Msg(warning)
	}
	profiles := map[string]nodes.Profile{}
	for _, name := range h.Node.Agents {
		definition, err := s.offered(name)
		if err != nil {
			return nil, err
		}
		profiles[name] = nodes.Profile{Description: events.Clip(definition.Description, 1<<10), Interactive: definition.Interactive}
	}
	return h.Node.Serve(h.leaving, profiles, h.work, h.Log)
}

// jobSitting reads this machine's settings afresh, as a turn of its own would.
func (h *Host) jobSitting(conversation string) (*sitting, error) {
	terminal := h.Node.Terminal
	s := &sitting{terms: floor.Terms{Conversation: conversation, Ticket: jobTicket}, home: h.Home, secrets: []providers.Key{
		{Label: "the node's password", Secret: h.Node.Address.Password}, {Label: "the node's key", Secret: h.Node.Secret()},
	}}
	if err := s.furnish(h.leaving, append([]feature{{join: forgetful}}, h.features...), &terminal); err != nil {
		s.leave()
		return nil, err
	}
	return s, nil
}

// forgetful keeps what this machine remembers of its own user out of another's tasks, and those out of its memory.
func forgetful(s *sitting, _ *control.Terminal) (part, error) {
	s.config.Memory.Enabled, s.config.Evolution.Enabled = false, false
	return part{}, nil
}

func (s *sitting) offered(name string) (*config.Agent, error) {
	definition := s.team.Find(name)
	if definition == nil {
		return nil, fmt.Errorf("this machine has no agent named %s, only %s: make it here with `orkas agent add`", name, strings.Join(s.team.Names(), ", "))
	} else if definition.External != nil {
		return nil, fmt.Errorf("%s is another program's agent, which a node cannot offer: give the node one of Orkas's own", name)
	}
	return definition, nil
}

// work seats a worker and its tool runner at a job, under a supervisor that does what a room does for them.
func (h *Host) work(ctx context.Context, job *nodes.Job) error {
	s, err := h.jobSitting(job.Conversation)
	if err != nil {
		return err
	}
	defer s.leave()
	defer h.withJournal(h.sweepResults)
	definition, err := s.offered(job.Place.Name)
	if err != nil {
		return err
	}
	brief, shell := s.brief(definition, job.TurnStarted, &h.cooldowns), h.shells.Executor(s.policy, s.shellEnviron(), job.Conversation)
	brief.Notes = append(brief.Notes, jobNote)
	bench := &toolrunner.Bench{
		Agent: definition.Name, Task: job.Place.Task, Tools: brief.Tools, Redactor: s.terms.Redactor, Inherited: job.Inherited,
		Workspace: tools.Workspace{Services: s.toolServices, Files: s.policy, Shell: shell, Jobs: h.shells},
	}
	chat, task, runnerPlace := job.Chat(s.terms.Redactor), projections.Task{Index: job.Place.Task, Facing: job.Facing}, job.Place
	runnerPlace.Name = events.Tools

	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	errCrashed := errors.New("a fault in Orkas crashed it again and again")
	supervisor := h.system.Root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) {
		switch ctx.Message().(type) {
		case *actor.Started:
			spawn(ctx, "runner", h.props(func() actor.Actor { return seat.New(chat, runnerPlace, toolrunner.New(bench)) }))
			spawn(ctx, "agent", h.props(func() actor.Actor {
				return seat.New(chat, job.Place, worker.New(brief, definition, task, job.HoldsFloor))
			}))
		case *actor.Terminated:
			giveUp(errCrashed)
		}
	}, actor.WithSupervisor(restarts(h.Log))))
	<-ctx.Done()
	err = h.system.Root.StopFuture(supervisor).Wait()
	// There is nobody left to ask about what changed without consent.
	if err = errors.Join(err, shell.Revert(shell.Close())); err != nil {
		h.Log.Error().Err(err).Msg("end a task")
	}
	if errors.Is(context.Cause(ctx), errCrashed) {
		return errCrashed
	}
	return nil
}

// sweepResults deletes the old results that belong to no conversation of this home's. What fails is tried after the next task.
func (h *Host) sweepResults() {
	folders, _ := os.ReadDir(h.Home.ConnectorResults(""))
	for _, folder := range folders {
		if info, err := folder.Info(); err != nil || time.Since(info.ModTime()) < resultsLife {
			continue
		} else if own, err := h.journal.Matching(folder.Name(), 1); err == nil && len(own) == 0 {
			_ = os.RemoveAll(h.Home.ConnectorResults(folder.Name()))
		}
	}
}
