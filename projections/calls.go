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
		c.start(e.Task, e.Data.Call)
	case e.Kind == events.ToolResult:
		c.finish(e.Task, e.Data.Call)
	case IsDispatch(e):
		c.start(0, e.Data.Call)
	case IsReport(e):
		c.finish(0, e.Data.Call)
	}
}

func (c *Calls) start(task int, id string) {
	if call := c.Find(task, id); call != nil {
		call.Started = true
	}
}

func (c *Calls) finish(task int, id string) {
	if rest := slices.DeleteFunc(c.Open[task], func(call OpenCall) bool { return call.ID == id }); len(rest) > 0 {
		c.Open[task] = rest
	} else {
		delete(c.Open, task)
	}
}
