// Package worker is an agent, named or anonymous, at work on one task of the ledger.
package worker

import (
	_ "embed"

	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/engine"
	"orkas/projections"
)

var (
	//go:embed reporting.md
	reporting string
	//go:embed facing.md
	facing string
	//go:embed interactive.md
	interactive string
)

// A named worker recalls the start of the request and report of its agent's latest tasks.
const (
	recalledTasks = 4
	recalledBytes = 2 << 10
)

// New returns the worker for a task. Its context is that task's events, after
// what it recalls of the tasks that had finished when this one was dispatched.
// Tasks that run side by side know nothing of each other.
func New(brief agent.Brief, definition *config.Agent, task projections.Task, holdsFloor bool) *agent.Agent {
	var chatTools []agent.ChatTool
	if definition.Allows(agent.AskUser.Name) && definition.Name != events.Anonymous {
		chatTools = append(chatTools, agent.AskUser)
	}
	return agent.New(newRole(definition, task), brief, promptFor(definition, task, holdsFloor), chatTools...)
}

func promptFor(definition *config.Agent, task projections.Task, holdsFloor bool) []string {
	prompt := []string{definition.Prompt, reporting}
	if task.Facing {
		prompt[1] = facing
	}
	if holdsFloor {
		prompt = append(prompt, interactive)
	}
	return prompt
}

func newRole(definition *config.Agent, task projections.Task) *role {
	return &role{name: definition.Name, task: task.Index, facing: task.Facing, requests: map[int]string{}}
}

type role struct {
	name   string
	task   int
	facing bool
	// requests is nil once this task's own has been seen.
	requests map[int]string
	recalled [][2]string
	// latest is the last request, and withdrawn is set if the provider rejected it.
	latest    string
	withdrawn bool
}

func (r *role) Sees(e *events.Event) bool {
	return (e.Task == r.task || e.Kind == events.Message && r.name != events.Anonymous || e.Kind == events.BudgetSpent) && projections.InSlice(r.name, e)
}

func (r *role) isRequest(e *events.Event) bool {
	return e.Kind.Spoken() && e.From != r.name && e.Data.Answers == 0
}

// overhear folds in an event of another task.
func (r *role) overhear(e *events.Event) {
	if r.requests != nil && r.isRequest(e) && r.requests[e.Task] == "" {
		r.requests[e.Task] = events.Clip(e.Data.Text, recalledBytes)
	} else if r.requests[e.Task] != "" && e.From == r.name {
		r.recalled = append(r.recalled, [2]string{r.requests[e.Task], events.Clip(e.Data.Text, recalledBytes)})
		delete(r.requests, e.Task)
	}
}

// recall returns the latest requests and reports of other tasks, once, as this task's own request comes.
func (r *role) recall() [][2]string {
	latest := r.recalled[max(len(r.recalled)-recalledTasks, 0):]
	r.requests, r.recalled = nil, nil
	return latest
}

func (r *role) Apply(loop *engine.Loop, e *events.Event) bool {
	request := r.isRequest(e)
	switch {
	case e.Kind == events.BudgetSpent:
		return false
	case e.Data.External: // its file named another program then, whose calls no model would accept as its own
	case e.Task != r.task:
		r.overhear(e)
	case request && e.Data.Again && r.withdrawn:
		loop.Hear(e.Seq, r.latest)
		r.withdrawn = false
	case request && e.Data.Again && r.latest != "":
		loop.Wake()
	case request:
		for _, exchange := range r.recall() {
			loop.Recall(exchange[0], exchange[1])
		}
		if e.From == events.Commander { // an amended step replaces a request that was never answered
			loop.Withdraw(e.Seq)
		}
		r.latest, r.withdrawn = events.WithAttachments(e.Data.Text, e.Data.Attachments), false
		loop.Hear(e.Seq, r.latest)
	case e.Kind == events.Failure && e.Data.Status == events.Rejected && r.facing:
		loop.Withdraw(e.Data.Seen)
		r.withdrawn = e.Data.Seen != 0
		return false
	default:
		return false
	}
	return true
}
