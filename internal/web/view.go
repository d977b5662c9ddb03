package web

import (
	"cmp"
	"slices"
	"time"

	"orkas/events"
	"orkas/projections"
)

const (
	// pageItems are sent at a time. A window that has missed more than maxMissed starts afresh.
	pageItems, maxMissed = 30, 300
	// The board has a conversation's last boardTasks, and the last boardSpans of its latest turn.
	boardTasks, boardSpans = 200, 1000
)

// view is a conversation as the page shows it.
type view struct {
	state projections.State
	chat  chat
	usage map[int]*events.Usage
	// doing has each task's current call.
	doing map[int]string
	spans []span
	// busy has the span of each task that is at work, and 0 for the commander.
	busy   map[int]int
	agents []string
	wrote  []int
}

// span is a time in which an agent was at work.
type span struct {
	Task  int       `json:"task"`
	Agent string    `json:"agent"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
}

func newView(as string) *view {
	return &view{chat: newChat(as), usage: map[int]*events.Usage{}, doing: map[int]string{}, busy: map[int]int{}, agents: []string{events.Commander}}
}

func (v *view) apply(e *events.Event) {
	before, waited := v.state.Updated, v.state.Floor.Waiting
	v.state.Apply(e)
	v.chat.apply(e, &v.state.Asks, waited)
	if e.Task != 0 {
		v.usage[e.Task] = v.usage[e.Task].Plus(e.Data.Usage)
	}
	switch e.Kind {
	case events.TurnStarted:
		v.spans = nil
		clear(v.busy)
	case events.TurnResumed: // after a crash, nobody worked past the last event
		for task := range v.busy {
			v.track(task, "", false, before)
		}
	case events.ToolCall:
		entry, _ := projections.Transcribe(e)
		v.doing[e.Task] = events.Headline(entry.Tool+" "+entry.Text, 120)
	case events.ToolResult, events.TaskEnded:
		if len(v.state.Calls.Open[e.Task]) == 0 {
			delete(v.doing, e.Task)
		}
	case events.Changes:
		v.wrote = append(v.wrote, e.Turn)
	}
	floor, ledger := &v.state.Floor, &v.state.Ledger
	running := floor.RunningSince(0) && floor.Closing == nil
	v.track(0, events.Commander, running && floor.Awake && (len(v.state.Calls.Open[0]) == 0 || v.state.Calls.Busy(0)), e.Time)
	for task := range v.busy {
		if task != 0 && (!running || !slices.Contains(ledger.Running, task)) {
			v.track(task, "", false, e.Time)
		}
	}
	for _, task := range ledger.Running {
		v.track(task, ledger.Task(task).Assignee, running, e.Time)
	}
}

func (v *view) track(task int, agent string, atWork bool, now time.Time) {
	switch index, was := v.busy[task]; {
	case atWork && !was:
		v.busy[task], v.spans = len(v.spans), append(v.spans, span{Task: task, Agent: agent, Start: now})
		if !slices.Contains(v.agents, agent) {
			v.agents = append(v.agents, agent)
		}
	case was && !atWork:
		v.spans[index].End = now
		delete(v.busy, task)
	}
}

// board is how a conversation stands.
type board struct {
	Head      uint64    `json:"head"`
	Time      time.Time `json:"time"`
	Title     string    `json:"title"`
	Workspace string    `json:"workspace"`
	Model     string    `json:"model"`
	Floor     string    `json:"floor"`
	Turn      int       `json:"turn"`
	// Interruption is why the turn was put aside, and Spent is set if its budget is.
	Interruption string `json:"interruption"`
	Spent        bool   `json:"spent"`
	Asks         int    `json:"asks"`

	Tasks     []worker              `json:"tasks,omitempty"`
	Spans     []span                `json:"spans,omitempty"`
	Agents    []string              `json:"agents"`
	Wrote     []int                 `json:"wrote,omitempty"`
	Budget    *events.Budget        `json:"budget"`
	TurnUsage *events.Usage         `json:"turn_usage"`
	Usage     *events.Usage         `json:"usage"`
	Spenders  []projections.Spender `json:"spenders,omitempty"`
}

type worker struct {
	projections.Task
	Doing   string        `json:"doing,omitempty"`
	Usage   *events.Usage `json:"usage"`
	Planned bool          `json:"planned"`
	Earlier bool          `json:"earlier"`
}

func (v *view) board() *board {
	s := &v.state
	b := &board{
		Head: s.Head, Time: s.Updated, Title: s.Title, Workspace: s.Floor.Workspace, Model: s.Floor.Model,
		Floor: cmp.Or(s.Floor.Holder, events.Commander), Turn: s.Floor.Turn, Interruption: s.Floor.Interruption, Spent: s.Floor.Spent, Asks: len(s.Asks.Open),
		Spans: last(v.spans, boardSpans), Agents: v.agents, Wrote: v.wrote, Budget: s.Floor.Budget, TurnUsage: s.Floor.Usage, Usage: s.Usage, Spenders: s.Spenders,
	}
	for _, task := range last(s.Ledger.Tasks, boardTasks) {
		b.Tasks = append(b.Tasks, worker{
			Task: task, Doing: v.doing[task.Index], Usage: v.usage[task.Index], Planned: s.Ledger.InPlan(&task),
			Earlier: task.Index <= s.Ledger.Earlier && task.Status.Finished() && task.Started < s.Floor.TurnSeq,
		})
	}
	return b
}

func last[T any](all []T, n int) []T { return all[max(len(all)-n, 0):] }

// page is some of the chat, with the board.
type page struct {
	Items []*item `json:"items,omitempty"`
	// Whole is set if the items replace those that the window has, and More if there are older ones.
	Whole bool   `json:"whole,omitempty"`
	More  bool   `json:"more,omitempty"`
	Board *board `json:"board,omitempty"`
}

// before returns the last items that are older than that one, or than all for 0.
func (v *view) before(id uint64) page {
	items := v.chat.items
	if id != 0 {
		end, _ := slices.BinarySearchFunc(items, id, func(it *item, id uint64) int { return cmp.Compare(it.ID, id) })
		items = items[:end]
	}
	return page{Items: last(items, pageItems), Whole: id == 0, More: len(items) > pageItems, Board: v.board()}
}

// since returns what has changed after an event.
func (v *view) since(seq uint64) page {
	var changed []*item
	for _, it := range v.chat.items {
		if it.changed > seq {
			changed = append(changed, it)
		}
	}
	if seq == 0 || seq > v.state.Head || len(changed) > maxMissed {
		return v.before(0)
	}
	return page{Items: changed, Board: v.board()}
}
