package web

import (
	"slices"
	"time"

	"orkas/events"
	"orkas/projections"
)

// maxParts keeps an item small, since it is sent again whole when it changes.
const maxParts = 40

// item is one thing in the chat. It is named by the event that began it, and later events may change it.
type item struct {
	ID   uint64    `json:"id"`
	Kind string    `json:"kind"`
	Time time.Time `json:"time"`
	From string    `json:"from"`
	To   string    `json:"to,omitempty"`
	Task int       `json:"task,omitempty"`
	Turn int       `json:"turn"`
	// Through is the end of the turn that this message answered, where a fork of it is cut.
	Through uint64 `json:"through,omitempty"`

	Text        string           `json:"text,omitempty"`
	Thought     string           `json:"thought,omitempty"`
	Status      events.Status    `json:"status,omitempty"`
	Attachments []string         `json:"attachments,omitempty"`
	Parts       []part           `json:"parts,omitempty"`
	Ask         *projections.Ask `json:"ask,omitempty"`
	Steps       []events.Step    `json:"steps,omitempty"`
	Files       []events.File    `json:"files,omitempty"`

	// changed is the last event that did so.
	changed uint64
}

// part is a piece of an agent's work: a thought, a remark, or a tool's call with the events that have its details.
type part struct {
	Kind   string        `json:"kind"`
	Text   string        `json:"text"`
	Tool   string        `json:"tool,omitempty"`
	Status events.Status `json:"status,omitempty"`
	Call   uint64        `json:"call,omitempty"`
	Result uint64        `json:"result,omitempty"`
}

type callKey struct {
	task int
	id   string
}

type partRef struct {
	item  *item
	index int
}

// chat folds events into items.
type chat struct {
	// as is the agent whose slice is shown, with what has no bubble otherwise, or empty for the user's view.
	as    string
	items []*item
	// work has the item that takes each task's next part.
	work  map[int]*item
	calls map[callKey]partRef
	asks  []*item
	// answer is the latest message.
	answer *item
}

func newChat(as string) chat {
	return chat{as: as, work: map[int]*item{}, calls: map[callKey]partRef{}}
}

// apply folds in an event, which open has folded in already. waited is set if the turn was waiting for the user before it.
func (c *chat) apply(e *events.Event, open *projections.Asks, waited bool) {
	c.settle(e, open)
	if e.Kind == events.TurnEnded && c.answer != nil && c.answer.Turn == e.Turn && c.answer.To == events.User {
		c.answer.Through, c.answer.changed = e.Seq, e.Seq
	}
	if c.as != "" && !projections.InSlice(c.as, e) {
		return
	}
	// Going on after an answer is not worth a line.
	if e.Kind == events.TurnStarted || e.Kind == events.TurnWaiting || e.Kind == events.Approval || e.Kind == events.TurnResumed && waited {
		return
	}
	entry, worded := projections.Transcribe(e)
	if entry.Backstage && c.as == "" {
		return
	}
	switch e.Kind {
	case events.Message, events.Aside:
		if e.Data.Answers == 0 {
			message := c.add(e, "message")
			message.Text, message.Thought, message.Attachments = e.Data.Text, entry.Thought, e.Data.Attachments
			c.answer = message
		}
	case events.ModelReply:
		c.addPart(e, part{Kind: "thought", Text: entry.Thought})
		c.addPart(e, part{Kind: "text", Text: entry.Text})
	case events.ToolCall:
		step := part{Kind: "tool", Tool: entry.Tool, Text: events.Headline(entry.Text, 200), Status: events.InProgress, Call: e.Seq}
		c.calls[callKey{e.Task, e.Data.Call}] = c.addPart(e, step)
	case events.ToolResult:
		key := callKey{e.Task, e.Data.Call}
		if ref, ok := c.calls[key]; ok {
			step := &ref.item.Parts[ref.index]
			step.Status, step.Result, ref.item.changed = e.Data.Status, e.Seq, e.Seq
			delete(c.calls, key)
		}
	case events.Question, events.ApprovalRequest:
		ask := c.add(e, "ask")
		ask.Ask, ask.Status = new(projections.AskOf(e)), events.Pending
		c.asks = append(c.asks, ask)
	case events.Plan:
		c.add(e, "plan").Steps = e.Data.Steps
	case events.Changes:
		changes := c.add(e, "changes")
		changes.Files, changes.Text = e.Data.Files, e.Data.Text
	case events.Summary:
		c.add(e, "notice").Text = entry.Who + " compacted its context"
	default:
		if worded && entry.Text != "" {
			notice := c.add(e, "notice")
			if notice.Text = entry.Text; entry.Failed && e.Data.Status != events.Stopped {
				notice.Status = events.Failed
			}
		}
	}
}

// settle gives each ask that e has closed its answer, or Skipped if it got none.
func (c *chat) settle(e *events.Event, open *projections.Asks) {
	c.asks = slices.DeleteFunc(c.asks, func(ask *item) bool {
		switch {
		case open.Find(ask.ID) != nil:
			return false
		case e.Data.Answers != ask.ID:
			ask.Status = events.Skipped
		case e.Kind == events.Approval:
			ask.Status, ask.Text = e.Data.Status, e.Data.Text
		default:
			ask.Status, ask.Text = events.Done, e.Data.Answer()
		}
		ask.changed = e.Seq
		return true
	})
}

// add starts an item. The work of its task, and the commander's, goes on below it.
func (c *chat) add(e *events.Event, kind string) *item {
	added := &item{ID: e.Seq, Kind: kind, Time: e.Time, From: e.From, To: e.Recipient(), Task: e.Task, Turn: e.Turn, changed: e.Seq}
	c.items = append(c.items, added)
	delete(c.work, e.Task)
	delete(c.work, 0)
	return added
}

func (c *chat) addPart(e *events.Event, p part) partRef {
	if p.Text == "" && p.Call == 0 {
		return partRef{}
	}
	work := c.work[e.Task]
	if work == nil || work.Turn != e.Turn || len(work.Parts) >= maxParts && work.ID != e.Seq {
		work = c.add(e, "work")
		c.work[e.Task] = work
	}
	work.Parts, work.changed = append(work.Parts, p), e.Seq
	return partRef{work, len(work.Parts) - 1}
}
