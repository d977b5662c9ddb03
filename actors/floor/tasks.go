package floor

import (
	"cmp"
	"fmt"
	"slices"

	"orkas/events"
	"orkas/projections"
)

// maxTurnTasks is the last guard against a commander that never stops delegating.
const maxTurnTasks = 500

func (c *Chair) roomFor(tasks int) error {
	if ledger := &c.State.Ledger; len(ledger.Tasks)-ledger.Earlier+tasks > maxTurnTasks {
		return fmt.Errorf("a turn has at most %d tasks: answer the user with what you have", maxTurnTasks)
	}
	return nil
}

// delegate enters one of the commander's calls in the ledger.
func (c *Chair) delegate(dispatch events.Event) error {
	if err := c.roomFor(1); err != nil {
		return err
	}
	agent := dispatch.Recipient()
	takesFloor := dispatch.Data.Tool == events.HandOffTo && c.Team[agent]
	if holder := c.State.Ledger.Task(c.State.Floor.HolderTask); takesFloor && holder != nil && holder.Call != "" {
		return fmt.Errorf("%s has just been given the floor, and only one agent can hold it", holder.Assignee)
	}
	dispatch.Task = len(c.State.Ledger.Tasks) + 1
	c.commit(dispatch)
	if takesFloor {
		c.announce(events.FloorMoved, dispatch.Task, events.Data{}, agent, events.User)
	}
	return nil
}

// redispatch sends a task out from the commander with no call of its behind it: a step of a plan, or another attempt.
func (c *Chair) redispatch(task *projections.Task, text string) {
	kind := events.Message
	if task.Assignee == events.Anonymous {
		kind = events.Aside
	}
	c.commit(events.Event{
		Kind: kind, From: events.Commander, To: []string{task.Assignee}, Task: task.Index,
		Data: events.Data{Text: cmp.Or(task.Brief, text), Again: task.Brief != ""},
	})
}

// answer takes a reply that calls no tool as the end of an agent's work, unless it has a message still to read.
func (c *Chair) answer(reply events.Event) {
	floor, ledger := &c.State.Floor, &c.State.Ledger
	task := ledger.Task(reply.Task)
	switch {
	case task != nil && task.LastInput > max(task.Seen, reply.Data.Seen):
		reply.Kind, reply.Data.HandBack = events.ModelReply, false
		c.commit(reply)
	case task != nil:
		c.report(task, reply)
	case ledger.Own != 0 && (floor.Remark == 0 || floor.Remark > max(floor.Seen, reply.Data.Seen)):
		reply.Kind, reply.To = events.Aside, []string{events.Floor}
		c.commit(reply)
		c.endOwnStep(reply.Data.Text)
	default: // if it has a step of its own, it is cued again
		reply.To = []string{events.User}
		c.commit(reply)
	}
}

func (c *Chair) endOwnStep(result string) {
	c.announce(events.TaskEnded, c.State.Ledger.Own, events.Data{Status: events.Done, Text: events.Clip(result, projections.OutputBytes)}, events.Commander)
}

func (c *Chair) report(task *projections.Task, report events.Event) {
	report.To, report.Data.Call = []string{events.Commander}, task.Call
	if task.Assignee == events.Anonymous {
		report.Kind = events.Aside
	} else if task.Facing {
		report.To = []string{events.User}
	}
	if task.Facing && task.Call != "" {
		c.abandonUnstarted(task.Assignee)
	}
	c.commit(report)
	c.endTask(task, events.Done, "")
	c.handBack(task, report.Data.HandBack)
}

func (c *Chair) handBack(task *projections.Task, asked bool) {
	if asked && c.State.Floor.HolderTask == task.Index {
		c.returnFloor()
		if ledger := &c.State.Ledger; ledger.Unheard && !ledger.PlanOpen() {
			c.wake(events.CueNews, task.Assignee+" has handed the floor back. Go on with the results that you have.")
		}
	}
}

// abandonUnstarted goes from the last, so that the commander never finds one of its calls next in line.
func (c *Chair) abandonUnstarted(speaker string) {
	for _, call := range slices.Backward(slices.Clone(c.State.Calls.Open[0])) {
		if !call.Started {
			c.abandonCall(0, call, "not run: you handed off to "+speaker)
		}
	}
}

func (c *Chair) returnFloor() {
	if c.State.Floor.Holder != events.Commander {
		c.announce(events.FloorMoved, 0, events.Data{}, events.Commander, events.User)
	}
}

// endTask ends a task, with its open calls, and tells the commander if no report or plan will.
func (c *Chair) endTask(task *projections.Task, status events.Status, reason string) {
	awaited := task.Call
	// The end comes first, or the worker would take the results as its cue to go on.
	c.announce(events.TaskEnded, task.Index, events.Data{Status: status, Text: reason}, task.Assignee)
	c.abandonCalls(task.Index, reason)
	if call := c.State.Calls.Find(0, awaited); call != nil {
		if c.State.Floor.HolderTask == task.Index {
			c.returnFloor()
		}
		c.abandonCall(0, *call, fmt.Sprintf("%s did not finish: %s. Check what it has changed, if anything, before you go on", task.Assignee, reason))
	} else if awaited == "" && !task.Facing && !c.State.Ledger.InPlan(task) && !c.ending {
		c.wake(events.CueNews, "The user had a task tried again.\n"+describeTask(task, fmt.Sprint("Task ", task.Index)))
	}
}

func (c *Chair) requeue(task *projections.Task) {
	c.announce(events.TaskPaused, task.Index, events.Data{Status: events.Pending}, task.Assignee)
}

// failTask has a step tried again if its fault may pass, and else follows the step's policy.
func (c *Chair) failTask(index int, reason string, transient bool) {
	ledger := &c.State.Ledger
	task := ledger.Task(index)
	if !ledger.InPlan(task) {
		c.endTask(task, events.Failed, reason)
		return
	}
	switch policy := ledger.Plan.Steps[task.Step-1].OnFailure; {
	case transient && task.Attempts < stepAttempts && !c.aborted():
		c.announce(events.TaskPaused, index, events.Data{Status: events.Pending, Text: reason, Again: true}, task.Assignee)
	case policy == events.Continue:
		c.endTask(task, events.Skipped, reason)
	case policy == events.AbortPlan:
		c.endTask(task, events.Failed, reason)
		c.skipPending(fmt.Sprintf("step %d failed, which ended the plan", task.Step))
	default:
		c.endTask(task, events.Failed, reason)
	}
}

// wake gives the commander something to act on: as the result of the call that set the plan, if that is open.
func (c *Chair) wake(cue events.Cue, text string) {
	if call := c.State.Ledger.Plan.Call; call != "" {
		c.announce(events.ToolResult, 0, events.Data{Call: call, Tool: events.PlanSet, Status: events.Done, Cue: cue, Text: text}, events.Commander)
	} else {
		c.announce(events.Aside, 0, events.Data{Cue: cue, Text: text}, events.Commander)
	}
}

func (c *Chair) abandonCalls(task int, reason string) {
	for len(c.State.Calls.Open[task]) > 0 {
		call := c.State.Calls.Open[task][0]
		outcome := "not run: "
		if call.Passive {
			outcome = "left unfinished: "
		} else if call.Started && !call.Held {
			outcome = "interrupted, outcome unknown: "
		}
		c.abandonCall(task, call, outcome+reason)
	}
}

func (c *Chair) abandonCall(task int, call projections.OpenCall, reason string) {
	c.announce(events.ToolResult, task, events.FailedResult(events.Call{ID: call.ID, Tool: call.Tool}, reason), call.Agent)
}
