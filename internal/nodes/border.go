package nodes

import (
	"fmt"
	"slices"
	"strings"

	"orkas/events"
)

// border is where drafts come in from a node and events go out to it. What
// would mean something else on the desktop is marked on the way in, and
// unmarked on the way out: a draft's id, a file's path, and what an approval covers.
type border struct {
	agent, node string
	turn, task  int
}

func (b border) idMark() string     { return fmt.Sprintf("node.%d.", b.task) }
func (b border) placeMark() string  { return b.node + ":" }
func (b border) reasonMark() string { return reasonMark(b.node) }

func reasonMark(node string) string { return "on the node " + node + ": " }

// mayPropose is narrower than the floor's rule for a tool runner, which serves any task.
func (b border) mayPropose(from string, kind events.Kind) bool {
	switch kind {
	case events.ToolResult:
		return from == b.agent || from == events.Tools
	case events.ApprovalRequest:
		return from == events.Tools
	case events.ModelReply, events.Message, events.Summary, events.ToolCall, events.Question, events.Notice, events.Failure:
		return from == b.agent
	}
	return false
}

// admit returns a draft with only what a worker and its runner may say, for this turn and task alone.
func (b border) admit(from string, draft events.Event) (events.Event, error) {
	d := draft.Data
	if !b.mayPropose(from, draft.Kind) || draft.Task != b.task || draft.Turn != b.turn {
		return draft, fmt.Errorf("it proposed %.40q as %.80q for task %d, which is not its part", draft.Kind, from, draft.Task)
	} else if u := d.Usage; u != nil && (min(u.InputTokens, u.OutputTokens, u.CachedTokens, u.CacheWriteTokens) < 0 || u.CostUSD != nil && *u.CostUSD < 0) {
		return draft, fmt.Errorf("it reported usage below zero in a %s", draft.Kind)
	}
	data := events.Data{Node: b.node, Text: d.Text}
	switch draft.Kind {
	case events.ModelReply:
		data.Calls = d.Calls
		fallthrough
	case events.Message, events.Summary:
		data.Model, data.Reasoning, data.Usage, data.Context, data.Window = d.Model, d.Reasoning, d.Usage, d.Context, d.Window
		data.Through, data.Seen, data.HandBack = d.Through, d.Seen, d.HandBack
	case events.Failure:
		data.Status, data.Seen, data.Usage = d.Status, d.Seen, d.Usage
	case events.ToolCall:
		data.Call, data.Tool, data.Arguments, data.Writes = d.Call, d.Tool, d.Arguments, d.Writes
	case events.ToolResult:
		data.Call, data.Tool, data.Status, data.Images, data.Files = d.Call, d.Tool, d.Status, d.Images, d.Files
	case events.Question:
		data.Call, data.Tool, data.Fields = d.Call, d.Tool, d.Fields
	case events.ApprovalRequest:
		if len(d.Concerns) == 0 { // the floor would allow it, and the journal show it, as approved for the run
			return draft, fmt.Errorf("it asked for approval of %.80q without a reason", d.Tool)
		}
		data.Call, data.Tool, data.Concerns = d.Call, d.Tool, d.Concerns
	}
	b.mark(&data, func(text, mark string) string { return mark + text })
	return events.Event{ID: b.idMark() + draft.ID, Kind: draft.Kind, Turn: b.turn, Task: b.task, Data: data}, nil
}

// export returns an event of the slice without what places it on the desktop or names other agents.
func (b border) export(e *events.Event) events.Event {
	out := events.Event{Version: e.Version, Seq: e.Seq, Time: e.Time, Kind: e.Kind, From: e.From, To: e.To, Turn: e.Turn, Task: e.Task, Data: e.Data}
	if id, own := strings.CutPrefix(e.ID, b.idMark()); own {
		out.ID = id
	}
	if e.Kind == events.BudgetSpent {
		out.To, out.Data = []string{b.agent}, events.Data{}
	}
	b.mark(&out.Data, strings.TrimPrefix)
	return out
}

func (b border) mark(data *events.Data, change func(text, mark string) string) {
	data.Files, data.Concerns = slices.Clone(data.Files), slices.Clone(data.Concerns)
	for i, file := range data.Files {
		data.Files[i].Path = change(file.Path, b.placeMark())
	}
	for i, concern := range data.Concerns {
		if data.Concerns[i].Reason = change(concern.Reason, b.reasonMark()); concern.Pattern != "" {
			data.Concerns[i].Pattern = change(concern.Pattern, b.reasonMark())
		}
	}
}
