package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"orkas/events"
	"orkas/projections"
)

const (
	// draftBytes is how much of a reply that is being written is kept, and tailBytes how much of it a worker's line shows.
	draftBytes = 8 << 10
	tailBytes  = 60
	spinner    = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
)

// board has the step that each task's agent is at. Task 0 is the commander's.
type board map[int]step

type step struct {
	since time.Time
	// call is the tool call that it started last, and text and thought the ends of what it is writing.
	call, text, thought string
}

func (b board) apply(e *events.Event) {
	switch {
	case e.Kind == events.TurnStarted, e.Kind == events.TurnResumed:
		clear(b)
		b[0] = step{since: e.Time}
	case e.Kind == events.ToolCall:
		entry, _ := projections.Transcribe(e)
		b[e.Task] = step{since: e.Time, call: safeLine(entry.Tool + " " + entry.Text)}
	case projections.IsDispatch(e), projections.IsReport(e):
		b[e.Task] = step{since: e.Time}
	case e.Kind == events.TaskStarted, e.Kind == events.Notice, e.Kind == events.Failure, e.Data.Model != "":
		b[e.Task] = step{since: e.Time} // what was being written is committed, or starts over
	}
}

// write takes a piece of a reply, unless that has been committed since.
func (b board) write(e *events.Event) {
	s := b[e.Task]
	if e.Time.Before(s.since) {
		return
	} else if e.Kind == events.Thought {
		s.thought = tail(s.thought+e.Data.Text, tailBytes)
	} else if s.text += e.Data.Text; len(s.text) > 2*draftBytes {
		s.text = tail(s.text, draftBytes)
	}
	b[e.Task] = s
}

func tail(text string, limit int) string {
	return strings.ToValidUTF8(text[max(len(text)-limit, 0):], "")
}

// atWork returns the tasks that have an agent at work, of which the commander is the first.
func (t *talk) atWork() []int {
	if !t.running() {
		return nil
	} else if t.state.Floor.Awake {
		return append([]int{0}, t.state.Ledger.Running...)
	}
	return t.state.Ledger.Running
}

// agent returns who works on a task, and whether they speak to the user.
func (t *talk) agent(index int) (label string, facing bool) {
	if task := t.state.Ledger.Task(index); task != nil {
		return safeLine(projections.Label(task.Assignee, index)), task.Facing
	}
	return events.Commander, t.state.Ledger.Own == 0
}

// workRows has a line for each agent at work, in at most limit rows.
func (t *talk) workRows(limit int) (rows []string) {
	frames := []rune(spinner)
	frame := string(frames[time.Now().UnixMilli()/tickInterval.Milliseconds()%int64(len(frames))])
	tasks := t.atWork()
	for _, index := range tasks {
		who, facing := t.agent(index)
		s, calls := t.board[index], t.state.Calls.Open[index]
		doing := cmp.Or(safeLine(s.thought), "thinking")
		switch {
		case slices.ContainsFunc(t.state.Asks.Open, func(ask projections.Ask) bool { return ask.Task == index }):
			doing = "waiting for you"
		case len(calls) > 0 && !t.state.Calls.Busy(index):
			doing = "waiting for the team"
		case len(calls) > 0:
			doing = cmp.Or(s.call, safeLine(calls[0].Tool))
		case s.text != "" && facing:
			doing = "writing"
		case s.text != "":
			doing = safeLine(tail(s.text, tailBytes))
		}
		elapsed := max(time.Since(cmp.Or(s.since, t.state.Updated)), 0).Truncate(time.Second)
		rows = append(rows, frame+" "+paint(bold, who)+" "+paint(dim, elapsed.String()+" "+doing))
	}
	if queued := len(t.state.Ledger.Queued); t.running() && (len(rows) > limit || queued > 0) && limit > 0 {
		hidden := max(len(rows)-limit+1, 0)
		rows = append(rows[:len(rows)-hidden], paint(dim, fmt.Sprintf("  and %d more", hidden+queued)))
	}
	return last(rows, limit)
}

// draftRows is the end of the reply that is being written to the user. The journal's copy is printed in its place.
func (t *talk) draftRows(r ruler, limit int) []string {
	for _, index := range t.atWork() {
		if who, facing := t.agent(index); facing && limit > 2 && strings.TrimSpace(t.board[index].text) != "" {
			rows := r.wrap(strings.Join(last(markdown(t.board[index].text), limit), "\n"))
			return slices.Concat([]string{paint(speaker, who)}, last(rows, limit-2), []string{""})
		}
	}
	return nil
}

func last(rows []string, limit int) []string { return rows[max(len(rows)-max(limit, 0), 0):] }
