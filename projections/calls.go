package projections

import (
	"slices"

	"orkas/events"
)

// OpenCall is a tool call that a model made and that has no result yet.
type OpenCall struct {
	ID, Tool string
	Agent    string
	// Started is set once the call was handed to a tool runner or a worker.
	Started bool
	// Passive is set if it waits for a worker, a plan or the user, and not for a tool.
	Passive bool
	// Held is set while it needs an approval before it can run.
	Held bool
	// External is set if an external agent runs it itself.
	External bool
}

// Calls holds the open calls of each task, in the order in which they were made.
type Calls struct {
	Open map[int][]OpenCall
}

// Find returns the open call with that id, or nil.
func (c *Calls) Find(task int, id string) *OpenCall {
	for i := range c.Open[task] {
		if call := &c.Open[task][i]; call.ID == id {
			return call
		}
	}
	return nil
}

// Apply folds in the next event.
func (c *Calls) Apply(e *events.Event) {
	switch {
	case e.Kind == events.ModelReply:
		if c.Open == nil {
			c.Open = map[int][]OpenCall{}
		}
		for _, call := range e.Data.Calls {
			c.Open[e.Task] = append(c.Open[e.Task], OpenCall{ID: call.ID, Tool: call.Tool, Agent: e.From})
		}
	case e.Kind == events.ToolCall:
		if call := c.Find(e.Task, e.Data.Call); call != nil {
			call.Started, call.External = true, e.Data.External
		}
	case e.Kind == events.Question:
		c.await(e.Task, e.Data.Call)
	case e.Kind == events.ApprovalRequest, e.Kind == events.Approval:
		if call := c.Find(e.Task, e.Data.Call); call != nil {
			call.Held = e.Kind == events.ApprovalRequest && !AskedAfterwards(e.Data.Concerns)
		}
	case IsDispatch(e), e.Kind == events.Plan:
		c.await(0, e.Data.Call)
	case e.Kind == events.ToolResult, e.Kind == events.Message && e.From == events.User && e.Data.Call != "":
		c.finish(e.Task, e.Data.Call)
	case IsReport(e):
		c.finish(0, e.Data.Call)
	}
}

// Busy reports whether one of a task's calls is with a tool, or about to be.
func (c *Calls) Busy(task int) bool {
	open := c.Open[task]
	return len(open) > 0 && !open[0].Started || slices.ContainsFunc(open, func(call OpenCall) bool { return call.Started && !call.Passive })
}

func (c *Calls) await(task int, id string) {
	if call := c.Find(task, id); call != nil {
		call.Started, call.Passive = true, true
	}
}

func (c *Calls) finish(task int, id string) {
	if rest := slices.DeleteFunc(c.Open[task], func(call OpenCall) bool { return call.ID == id }); len(rest) > 0 {
		c.Open[task] = rest
	} else {
		delete(c.Open, task)
	}
}
