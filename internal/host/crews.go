package host

import (
	"fmt"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"orkas/actors/commander"
	"orkas/actors/toolrunner"
	"orkas/actors/worker"
	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/seat"
	"orkas/internal/tools"
)

// crew is the agent and the tool runner of one spell of a task.
type crew struct {
	since uint64
	pids  []*actor.PID
}

// since is the event that last set a task running; task 0 is the commander's.
func (r *room) since(task int) uint64 {
	if task == 0 {
		return r.turn.RunSeq
	}
	return r.ledger.Task(task).Started
}

// staff keeps a crew for each task in progress, and no other.
func (r *room) staff() {
	var wanted []int
	if r.running() && r.turn.Closing == nil {
		wanted = append([]int{0}, r.ledger.Running...)
	}
	for task, crew := range r.crews {
		if !slices.Contains(wanted, task) || crew.since != r.since(task) {
			delete(r.crews, task)
			r.seat.Withdraw(failureID(task, crew.since))
			for _, pid := range crew.pids {
				r.ctx.Stop(pid)
			}
		}
	}
	for _, task := range wanted {
		if _, hired := r.crews[task]; !hired {
			r.crews[task] = crew{r.since(task), r.hire(task)}
		}
	}
}

func (r *room) hire(index int) []*actor.PID {
	s := r.sitting
	if index == 0 {
		brief, bench := r.equip(&config.Agent{Name: events.Commander}, 0)
		return r.spawnCrew(bench, func() seat.Member { return commander.New(brief, s.team) })
	}
	p := post{task: *r.ledger.Task(index), holdsFloor: r.turn.HolderTask == index}
	if p.definition = s.team.Find(p.task.Assignee); p.task.Assignee == events.Anonymous {
		p.definition = &config.Agent{Name: events.Anonymous}
	} else if p.definition == nil {
		r.giveUp(index, "its agent file is gone")
		return nil
	}
	p.brief, p.bench = r.equip(p.definition, index)
	for _, part := range s.parts {
		if part.hire == nil {
			continue
		} else if pids := part.hire(r, p); pids != nil {
			return pids
		}
	}
	return r.spawnCrew(p.bench, func() seat.Member { return worker.New(p.brief, p.definition, p.task, p.holdsFloor) })
}

func (r *room) equip(definition *config.Agent, task int) (agent.Brief, *toolrunner.Bench) {
	s := r.sitting
	brief := s.brief(definition, r.turnStarted, &r.host.cooldowns)
	return brief, &toolrunner.Bench{
		Agent: definition.Name, Task: task, Tools: brief.Tools, Redactor: s.terms.Redactor, Inherited: r.approvals.Inherited,
		Workspace: tools.Workspace{Services: s.toolServices, Files: s.policy, Shell: r.shell, Jobs: r.host.shells, Undo: r.recorder()},
	}
}

// spawnCrew spawns an agent and the runner of its tools.
func (r *room) spawnCrew(bench *toolrunner.Bench, newAgent func() seat.Member) []*actor.PID {
	return []*actor.PID{
		r.spawnSeat("runner", events.Tools, bench.Task, func() seat.Member { return toolrunner.New(bench) }),
		r.spawnSeat("agent", bench.Agent, bench.Task, newAgent),
	}
}

func (r *room) spawnSeat(job, name string, task int, newMember func() seat.Member) *actor.PID {
	chat, place := r.chat, seat.Place{Name: name, Turn: r.turn.Turn, Task: task, Since: r.since(task)}
	return spawn(r.ctx, fmt.Sprint(job, task, "-", place.Since), r.host.props(func() actor.Actor { return seat.New(chat, place, newMember()) }))
}

func (r *room) giveUp(task int, reason string) {
	r.seat.Propose(events.Event{ID: failureID(task, r.since(task)), Kind: events.Failure, Task: task, Data: events.Data{Text: reason}})
}

func failureID(task int, since uint64) string { return fmt.Sprintf("lost.%d.%d", task, since) }
