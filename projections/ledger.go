package projections

import (
	"slices"

	"orkas/events"
)

const summaryBytes = 240

// Task is one delegation. Only events that the floor wrote move its status.
type Task struct {
	Index    int           `json:"index"`
	Title    string        `json:"title"`
	Assignee string        `json:"assignee"`
	Status   events.Status `json:"status"`
	Summary  string        `json:"output_summary,omitempty"`
	Reason   string        `json:"failure_reason,omitempty"`
	// Call is the commander's tool call that the task answers.
	Call string `json:"-"`
}

// Ledger is every task of a conversation, numbered from 1.
type Ledger struct {
	Tasks []Task
	// Queued and Running hold the indexes of unfinished tasks, oldest first.
	Queued, Running []int
}

// IsDispatch reports whether e is the commander giving a task to a worker.
func IsDispatch(e *events.Event) bool {
	return e.Kind == events.Message && e.From == events.Commander && e.Data.Call != ""
}

// IsReport reports whether e is a worker's answer to a dispatch.
func IsReport(e *events.Event) bool {
	return e.Kind == events.Message && e.From != events.Commander && e.Task != 0
}

// Task returns the task with that index, or nil.
func (l *Ledger) Task(index int) *Task {
	if index < 1 || index > len(l.Tasks) {
		return nil
	}
	return &l.Tasks[index-1]
}

// Apply folds in the next event.
func (l *Ledger) Apply(e *events.Event) {
	if IsDispatch(e) {
		l.Queued = append(l.Queued, e.Task)
		l.Tasks = append(l.Tasks, Task{
			Index: e.Task, Title: events.Headline(e.Data.Text, titleBytes),
			Assignee: e.Recipient(), Status: events.Pending, Call: e.Data.Call,
		})
		return
	}
	task := l.Task(e.Task)
	if task == nil {
		return
	}
	isTask := func(index int) bool { return index == e.Task }
	switch {
	case IsReport(e):
		task.Summary = events.Headline(e.Data.Text, summaryBytes)
	case e.Kind == events.TaskStarted:
		task.Status = events.InProgress
		l.Queued, l.Running = slices.DeleteFunc(l.Queued, isTask), append(l.Running, e.Task)
	case e.Kind == events.TaskEnded:
		task.Status, task.Reason = e.Data.Status, events.Headline(e.Data.Text, summaryBytes)
		l.Queued, l.Running = slices.DeleteFunc(l.Queued, isTask), slices.DeleteFunc(l.Running, isTask)
	}
}
