package projections

import (
	"slices"

	"orkas/events"
)

const (
	summaryBytes = 240
	// OutputBytes of a report are handed on to other steps. A sealed event's preview holds them.
	OutputBytes  = 4000
	maxTaskFiles = 100
)

// Task is one delegation. Only events that the floor wrote move its status.
type Task struct {
	Index    int           `json:"index"`
	Title    string        `json:"title"`
	Assignee string        `json:"assignee"`
	Status   events.Status `json:"status"`
	Summary  string        `json:"output_summary,omitempty"`
	Files    []string      `json:"output_files,omitempty"`
	Reason   string        `json:"failure_reason,omitempty"`
	// Step is its number in a plan, and WaitFor those of the steps that come first.
	Step    int   `json:"step,omitempty"`
	WaitFor []int `json:"wait_for,omitempty"`
	// Attempts counts its dispatches since the commander or the user last asked for it.
	Attempts int `json:"attempts,omitempty"`

	// Call is the commander's tool call that waits for it, if one does.
	Call string `json:"-"`
	// Facing is set if its agent answers the user, not the commander.
	Facing bool `json:"-"`
	// Stopped is set if the user stopped this very task.
	Stopped bool `json:"-"`
	// Brief is the start of the message that dispatched it, or the user's latest,
	// and Output that of its report.
	Brief, Output string `json:"-"`
	// Started is the event that last set it running. LastInput is the newest
	// message to its agent, and Seen the newest that a reply has taken into account.
	Started, LastInput, Seen uint64 `json:"-"`
}

// Ledger is every task of a conversation, numbered from 1.
type Ledger struct {
	Tasks []Task
	// Queued and Running hold the indexes of tasks that wait for a worker or have one, oldest first.
	Queued, Running []int
	// Own is the step that the commander is working on itself, if any.
	Own  int
	Plan Plan
	// Earlier is how many tasks there were before the latest turn.
	Earlier int
	// Unheard is set while the commander has results that it has not been asked about.
	Unheard bool
	// Unanswered is why the agent that was to answer the user in this turn did not.
	Unanswered string
}

// IsDispatch reports whether e is the commander giving a task to a worker.
func IsDispatch(e *events.Event) bool {
	return e.Kind.Spoken() && e.From == events.Commander && e.Task != 0
}

// IsReport reports whether e is a worker's answer to its task.
func IsReport(e *events.Event) bool {
	return e.Kind.Spoken() && e.From != events.Commander && e.From != events.User && e.Task != 0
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
	l.followTurn(e)
	l.followPlan(e)
	fromUser := e.Kind == events.Message && e.From == events.User
	if e.Task == len(l.Tasks)+1 && (IsDispatch(e) || fromUser) {
		l.Tasks = append(l.Tasks, Task{
			Index: e.Task, Title: events.Headline(e.Data.Text, TitleBytes), Assignee: e.Recipient(),
			Facing: fromUser || e.Data.Tool == events.HandOffTo,
		})
	}
	task := l.Task(e.Task)
	if task == nil {
		return
	}
	task.Seen = max(task.Seen, e.Data.Seen)
	switch {
	case IsDispatch(e):
		task.Call, task.Brief, task.Attempts = e.Data.Call, events.Clip(e.Data.Text, OutputBytes), task.Attempts+1
		l.move(task, events.Pending, true)
	case fromUser && e.Data.Answers != 0:
		l.move(task, events.Pending, task.Assignee != events.User)
	case fromUser:
		if task.LastInput = e.Seq; task.Facing && (task.Status == "" || task.Status.Finished()) {
			task.Brief = events.Clip(e.Data.Text, OutputBytes)
			l.move(task, events.Pending, true)
		}
	case e.Kind == events.Stop:
		task.Stopped = true
	case IsReport(e):
		task.setOutput(e.Data.Text)
	case e.Kind == events.ToolResult:
		task.noteFiles(e.Data.Files)
	case e.Kind == events.TaskStarted:
		task.Started = e.Seq
		l.move(task, events.InProgress, false)
	case e.Kind == events.TaskPaused:
		l.move(task, e.Data.Status, e.Data.Status == events.Pending && !e.Data.Again)
		task.Reason = events.Headline(e.Data.Text, summaryBytes)
	case e.Kind == events.TaskEnded:
		l.end(task, e.Data)
	}
}

func (l *Ledger) followTurn(e *events.Event) {
	switch {
	case e.Kind == events.TurnStarted:
		l.Earlier, l.Unanswered = len(l.Tasks), ""
	case e.Kind == events.Message && e.Recipient() == events.User:
		l.Unanswered = ""
	}
	if e.From == events.Commander && e.Data.Model != "" {
		l.Unheard = false
	}
}

func (l *Ledger) end(task *Task, outcome events.Data) {
	l.move(task, outcome.Status, false)
	if outcome.Status != events.Done {
		task.Reason = events.Headline(outcome.Text, summaryBytes)
	} else if outcome.Text != "" { // the commander's or the user's own step
		task.setOutput(outcome.Text)
	}
	if task.Facing && task.Call == "" && outcome.Status == events.Failed {
		l.Unanswered = task.Assignee + " did not finish: " + outcome.Text
	}
	l.Unheard = l.Unheard || !task.Facing && task.Call != ""
	task.Call = ""
}

// move gives a task a status, and the place in the lists that goes with it.
func (l *Ledger) move(task *Task, status events.Status, queued bool) {
	isTask := func(index int) bool { return index == task.Index }
	l.Queued, l.Running = slices.DeleteFunc(l.Queued, isTask), slices.DeleteFunc(l.Running, isTask)
	if l.Own == task.Index {
		l.Own = 0
	}
	switch task.Status, task.Reason = status, ""; {
	case queued:
		l.Queued = append(l.Queued, task.Index)
	case status == events.InProgress && task.Assignee == events.Commander:
		l.Own = task.Index
	case status == events.InProgress:
		l.Running = append(l.Running, task.Index)
	}
}

func (t *Task) setOutput(text string) {
	t.Summary, t.Output = events.Headline(text, summaryBytes), events.Clip(text, OutputBytes)
}

func (t *Task) noteFiles(files []events.File) {
	for _, file := range files {
		if file.Change != "" && len(t.Files) < maxTaskFiles && !slices.Contains(t.Files, file.Path) {
			t.Files = append(t.Files, file.Path)
		}
	}
}
