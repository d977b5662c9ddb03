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
	s, definition := r.sitting, &config.Agent{Name: events.Commander}
	var brief agent.Brief
	newAgent := func() *agent.Agent { return commander.New(brief, s.team) }
	if index != 0 {
		task, holdsFloor := *r.ledger.Task(index), r.turn.HolderTask == index
		if definition = s.team.Find(task.Assignee); task.Assignee == events.Anonymous {
			definition = &config.Agent{Name: events.Anonymous}
		} else if definition == nil {
			r.giveUp(index, "its agent file is gone")
			return nil
		}
		newAgent = func() *agent.Agent { return worker.New(brief, definition, task, holdsFloor) }
	}
	brief = s.brief(definition, r.turnStarted, &r.host.cooldowns)
	bench := &toolrunner.Bench{
		Agent: definition.Name, Task: index, Tools: brief.Tools, Redactor: s.terms.Redactor, Inherited: r.approvals.Inherited,
		Workspace: tools.Workspace{Services: s.toolServices, Files: s.policy, Shell: r.shell, Jobs: r.host.shells, Undo: r.recorder()},
	}
	return []*actor.PID{
		r.spawnSeat("runner", events.Tools, index, func() seat.Member { return toolrunner.New(bench) }),
		r.spawnSeat("agent", definition.Name, index, func() seat.Member { return newAgent() }),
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
