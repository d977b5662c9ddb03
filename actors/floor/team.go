package floor

import (
	"errors"
	"fmt"

	"orkas/events"
	"orkas/projections"
)

// fromTeam rules on a draft from an agent, a tool runner or the host. Each may
// only do its own part, in the turn and task that are under way.
func (c *Chair) fromTeam(draft events.Event) error {
	if !c.Running() || draft.Turn != c.State.Floor.Turn {
		return errors.New("that turn is not running")
	}
	agent := events.Commander
	if draft.Task != 0 {
		task := c.State.Ledger.Task(draft.Task)
		if task == nil || task.Status != events.InProgress {
			return fmt.Errorf("task %d is not in progress", draft.Task)
		}
		agent = task.Assignee
	}
	call := c.State.Calls.Find(draft.Task, draft.Data.Call)
	own, idle := draft.From == agent, len(c.State.Calls.Open[draft.Task]) == 0
	startable := own && call != nil && !call.Started

	switch {
	case (draft.Kind == events.ModelReply || draft.Kind == events.Summary || draft.Kind == events.Notice) && own && idle:
		draft.To = nil
		c.commit(draft)
	case draft.Kind == events.ToolCall && startable:
		draft.To = []string{events.Tools}
		c.commit(draft)
	case draft.Kind == events.ToolResult && (startable || draft.From == events.Tools && call != nil && call.Started):
		draft.To = []string{agent}
		c.commit(draft)
	case projections.IsDispatch(&draft) && startable && len(draft.To) == 1:
		draft.Task = len(c.State.Ledger.Tasks) + 1
		c.commit(draft)
	case draft.Kind == events.Message && own && idle:
		c.answer(draft)
	case draft.Kind == events.Failure && (own || draft.From == events.Host):
		draft.To = []string{events.Floor}
		if !own {
			draft.To = append(draft.To, agent)
		}
		c.fail(draft)
	case draft.Kind == events.TurnInterrupted && draft.From == events.Host:
		draft.To = []string{events.User, events.Commander}
		c.commit(draft)
	default:
		return fmt.Errorf("%s cannot propose %q now", draft.From, draft.Kind)
	}
	return nil
}

// answer ends a worker's task, or the turn if the commander has seen all that the user said.
func (c *Chair) answer(message events.Event) {
	if task := c.State.Ledger.Task(message.Task); task != nil {
		message.To, message.Data.Call = []string{events.Commander}, task.Call
		c.commit(message)
		c.announce(events.TaskEnded, task.Index, events.Data{Status: events.Done}, task.Assignee)
		return
	}
	message.To, message.Data.Call = []string{events.User}, ""
	c.commit(message)
	if floor := &c.State.Floor; floor.Seen >= floor.LastInput {
		c.endTurn(events.Done, "")
	}
}

func (c *Chair) fail(failure events.Event) {
	c.commit(failure)
	if failure.Task == 0 {
		c.endTurn(events.Failed, failure.Data.Text)
	} else {
		c.abandonTask(failure.Task, events.Failed, failure.Data.Text)
	}
}

// releaseTasks starts queued tasks, oldest first, while the team has room.
func (c *Chair) releaseTasks() {
	ledger := &c.State.Ledger
	for c.Running() && len(ledger.Queued) > 0 && len(ledger.Running) < c.MaxParallel {
		task := ledger.Task(ledger.Queued[0])
		c.announce(events.TaskStarted, task.Index, events.Data{}, task.Assignee)
	}
}

// abandonTask ends a task that has no report, and tells the commander why.
func (c *Chair) abandonTask(index int, status events.Status, reason string) {
	task := c.State.Ledger.Task(index)
	// The end comes first, or the worker would take the results as its cue to go on.
	c.announce(events.TaskEnded, index, events.Data{Status: status, Text: reason}, task.Assignee)
	c.abandonCalls(index, reason)
	if call := c.State.Calls.Find(0, task.Call); call != nil {
		c.abandonCall(0, *call, fmt.Sprintf("%s did not finish: %s. Check what it has changed, if anything, before you go on", task.Assignee, reason))
	}
}

func (c *Chair) abandonCalls(task int, reason string) {
	for len(c.State.Calls.Open[task]) > 0 {
		call := c.State.Calls.Open[task][0]
		outcome := "not run: "
		if call.Started {
			outcome = "interrupted, outcome unknown: "
		}
		c.abandonCall(task, call, outcome+reason)
	}
}

func (c *Chair) abandonCall(task int, call projections.OpenCall, reason string) {
	c.announce(events.ToolResult, task, events.FailedResult(events.Call{ID: call.ID, Tool: call.Tool}, reason), call.Agent)
}
