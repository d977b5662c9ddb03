package projections

import (
	"slices"

	"orkas/events"
)

// Plan is the latest plan. Its steps' statuses are those of their tasks.
type Plan struct {
	Steps []events.Step
	// Request and Attachments are the user's, and go to every step.
	Request     string
	Attachments []string
	// Call is the commander's call that set it, until that has its result.
	Call string
	// Told is the latest of CueFailure and CueEnd that the commander has had since the plan last changed.
	Told events.Cue
}

func (l *Ledger) followPlan(e *events.Event) {
	plan := &l.Plan
	switch {
	case e.Kind == events.Plan:
		l.setPlan(e.Data)
	case e.Kind == events.Retry:
		l.reopen(l.Task(e.Task))
	case e.Kind == events.ToolResult && e.Task == 0:
		if own := l.Task(l.Own); own != nil {
			own.noteFiles(e.Data.Files)
		}
		if e.Data.Call == plan.Call {
			plan.Call = ""
		}
	case e.Kind == events.TurnEnded && !l.PlanUnfinished() && (plan.Told != "" || e.Data.Status != events.Done):
		plan.Told = events.CueEnd
	}
	if e.Data.Cue == events.CueFailure || e.Data.Cue == events.CueEnd {
		plan.Told = e.Data.Cue
	}
}

func (l *Ledger) setPlan(data events.Data) {
	l.Plan = Plan{Steps: data.Steps, Request: data.Text, Attachments: data.Attachments, Call: data.Call}
	for i, step := range data.Steps {
		if step.Kept {
			continue
		}
		if step.Task == len(l.Tasks)+1 {
			l.Tasks = append(l.Tasks, Task{})
		}
		task := &l.Tasks[step.Task-1]
		*task = Task{Index: step.Task, Title: events.Headline(step.Title, TitleBytes), Assignee: step.Assignee, Step: i + 1, WaitFor: step.WaitFor, Files: task.Files}
		l.move(task, events.Pending, false)
	}
}

// reopen readies a task to be tried again and, if it is a step of the plan, the steps that were skipped for its sake.
func (l *Ledger) reopen(task *Task) {
	if task == nil {
		return
	}
	if task.Attempts, task.Stopped = 0, false; !l.InPlan(task) {
		return
	}
	l.Plan.Told = ""
	for _, step := range l.Plan.Steps {
		if other := l.Task(step.Task); other == task || other.Status == events.Skipped && other.Started == 0 && !other.Stopped {
			l.move(other, events.Pending, false)
		}
	}
}

// InPlan reports whether a task is a step of the latest plan.
func (l *Ledger) InPlan(task *Task) bool {
	return task.Step > 0 && task.Step <= len(l.Plan.Steps) && l.Plan.Steps[task.Step-1].Task == task.Index
}

// Step returns the task of the plan's step with that number.
func (l *Ledger) Step(number int) *Task { return l.Task(l.Plan.Steps[number-1].Task) }

// PlanHas reports whether a step of the plan has one of the statuses.
func (l *Ledger) PlanHas(statuses ...events.Status) bool {
	return slices.ContainsFunc(l.Plan.Steps, func(step events.Step) bool { return slices.Contains(statuses, l.Task(step.Task).Status) })
}

// PlanUnfinished reports whether a step of the plan is not over.
func (l *Ledger) PlanUnfinished() bool {
	return l.PlanHas(events.Pending, events.InProgress, events.Blocked)
}

// PlanUnderWay reports whether a step of the plan has been dispatched and is not over.
func (l *Ledger) PlanUnderWay() bool {
	return l.PlanHas(events.InProgress, events.Blocked) || slices.ContainsFunc(l.Queued, func(index int) bool { return l.InPlan(l.Task(index)) })
}

// PlanOpen reports whether the plan has yet to end, or the commander to be told that it has.
func (l *Ledger) PlanOpen() bool {
	return len(l.Plan.Steps) > 0 && (l.Plan.Told == "" || l.PlanUnfinished())
}

// Ready returns the pending steps whose predecessors are all done or skipped, lowest number first.
func (l *Ledger) Ready() (ready []*Task) {
	for _, step := range l.Plan.Steps {
		task := l.Task(step.Task)
		if task.Status == events.Pending && !slices.Contains(l.Queued, task.Index) && !slices.ContainsFunc(step.WaitFor, func(n int) bool {
			return l.Step(n).Status != events.Done && l.Step(n).Status != events.Skipped
		}) {
			ready = append(ready, task)
		}
	}
	return ready
}
