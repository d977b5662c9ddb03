package floor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/markup"
	"orkas/projections"
)

// fromUser rules on a draft from a client. Of its fields it takes only those that are the user's to set.
func (c *Chair) fromUser(draft events.Event) error {
	floor := &c.State.Floor
	e := events.Event{ID: draft.ID, Kind: draft.Kind, From: events.User, To: []string{events.Commander}}
	task := c.State.Ledger.Task(draft.Task)
	switch {
	case draft.Task != 0 && task == nil:
		return fmt.Errorf("there is no task %d: `orkas status` lists them", draft.Task)
	case draft.Kind == events.Renamed && (floor.Turn == 0 || strings.TrimSpace(draft.Data.Text) == ""):
		return errors.New("give an existing conversation a title that is not empty")
	case draft.Kind == events.Renamed:
		e.To, e.Data.Text = nil, events.Headline(draft.Data.Text, projections.TitleBytes)
		c.commit(e)
		return nil
	case draft.Kind == events.Approval:
		return c.approve(draft)
	case c.Running() && floor.Closing != nil && (draft.Kind == events.Message || draft.Kind == events.Retry) && len(c.State.Asks.Open) == 0:
		return errRetry
	case draft.Kind == events.Message:
		e.To, e.Task, e.Data = draft.To, draft.Task, events.Data{Text: draft.Data.Text, Attachments: draft.Data.Attachments, Answers: draft.Data.Answers, Automatic: draft.Data.Automatic}
		return c.hear(e)
	case draft.Kind == events.Retry && task != nil:
		return c.retry(e, task)
	case draft.Kind != events.Stop && draft.Kind != events.TurnResumed:
		return fmt.Errorf("the user cannot propose %q", draft.Kind)
	case !floor.Unfinished || draft.Turn != floor.Turn:
		return nil
	case draft.Kind == events.TurnResumed:
		return c.resume(e, draft.Data.Automatic)
	case task != nil:
		return c.stopTask(e, task)
	}
	if c.commit(e); c.Foreign {
		c.mendCalls()
	}
	c.endTurn(events.Stopped, "the user stopped it")
	return nil
}

// hear gives the user's message to the agent that it names, else to one that
// has asked a question, else to whoever holds the floor.
func (c *Chair) hear(message events.Event) error {
	if strings.TrimSpace(message.Data.Text) == "" {
		return errors.New("the message is empty")
	}
	to, err := c.addressee(message)
	if err != nil {
		return err
	}
	asks := &c.State.Asks
	for _, question := range asks.Of(events.Question) {
		if cmp.Or(message.Data.Answers, question.Seq) == question.Seq && cmp.Or(message.Task, question.Task) == question.Task &&
			(to == "" || to == question.From && question.Call != "") {
			return c.takeAnswer(message, question)
		}
	}
	switch {
	case message.Data.Answers != 0:
		return nil // another window has answered
	case c.State.Floor.Closing != nil && len(asks.Open) > 0:
		return errors.New("the last turn waits for an approval: answer with `orkas approve` or `orkas deny`")
	case message.Task != 0:
		return c.steer(message, c.State.Ledger.Task(message.Task))
	}
	if err := c.join(message.ID); err != nil {
		return err
	}
	floor := &c.State.Floor
	if _, known := c.Team[floor.Holder]; to == events.Commander || !known && floor.Holder != events.Commander {
		c.takeBack()
	}
	if to = cmp.Or(to, floor.Holder); to == floor.Holder {
		message.Task = floor.HolderTask
	} else {
		message.Task = c.taskOf(to)
	}
	message.To = []string{to}
	c.commit(message)
	return nil
}

func (c *Chair) addressee(message events.Event) (string, error) {
	names := append(slices.Sorted(maps.Keys(c.Team)), events.Commander)
	name := strings.ToLower(strings.TrimPrefix(message.Recipient(), "@"))
	// An answer may well speak of an agent.
	answering := len(c.State.Asks.Of(events.Question)) > 0 && !strings.HasPrefix(strings.TrimSpace(message.Data.Text), "@")
	if name == "" && message.Task == 0 && message.Data.Answers == 0 && !answering {
		return markup.Addressee(message.Data.Text, names), nil
	} else if name != "" && !slices.Contains(names, name) {
		return "", fmt.Errorf("there is no agent named %q: choose one of %s", name, strings.Join(names, ", "))
	}
	return name, nil
}

// takeBack gives the commander the floor, and frees it from waiting on a question that the user has passed over.
func (c *Chair) takeBack() {
	c.returnFloor()
	for _, question := range c.State.Asks.Of(events.Question) {
		if task := c.State.Ledger.Task(question.Task); task != nil && task.Step == 0 {
			c.endTask(task, events.Skipped, "the user turned to the commander instead of answering its question")
		}
	}
}

// taskOf is where a message to an agent goes: to its work under way, else to its last talk with the user, else to a new task.
func (c *Chair) taskOf(agent string) int {
	ledger := &c.State.Ledger
	for _, index := range slices.Backward(slices.Concat(ledger.Queued, ledger.Running)) {
		if ledger.Task(index).Assignee == agent {
			return index
		}
	}
	for _, task := range slices.Backward(ledger.Tasks) {
		if task.Assignee == agent && task.Facing && task.Status.Finished() {
			return task.Index
		}
	}
	return len(ledger.Tasks) + 1
}

func (c *Chair) steer(message events.Event, task *projections.Task) error {
	if ledger := &c.State.Ledger; !slices.Contains(ledger.Running, task.Index) && !slices.Contains(ledger.Queued, task.Index) {
		return fmt.Errorf("task %d is %s, with no worker to steer", task.Index, task.Status)
	}
	if err := c.carryOn(message.ID); err != nil {
		return err
	}
	message.To = []string{task.Assignee}
	c.commit(message)
	return nil
}

func (c *Chair) stopTask(stop events.Event, task *projections.Task) error {
	if c.Foreign && !c.Running() {
		c.mend()
	}
	if task.Status.Finished() {
		return nil
	} else if task.Assignee == events.Commander {
		return fmt.Errorf("task %d is the commander's own: `orkas stop` ends the turn", task.Index)
	}
	if c.State.Floor.Waiting { // the rest of the turn can now go on
		if err := c.carryOn(stop.ID); err != nil {
			return err
		}
	}
	stop.Task, stop.To = task.Index, []string{task.Assignee}
	c.commit(stop)
	c.failTask(task.Index, "the user stopped it", false)
	return nil
}

func (c *Chair) retry(retry events.Event, task *projections.Task) error {
	ledger := &c.State.Ledger
	switch inPlan := ledger.InPlan(task); {
	case task.Status != events.Failed && task.Status != events.Skipped:
		return fmt.Errorf("task %d is %s: only one that failed or was skipped can be tried again", task.Index, task.Status)
	case !inPlan && task.Brief == "":
		return fmt.Errorf("task %d was a step of a plan that has been replaced: ask the commander for it", task.Index)
	case inPlan && c.State.Floor.Holder != events.Commander:
		return fmt.Errorf("the plan waits while %s holds the floor: write to @commander first", c.State.Floor.Holder)
	}
	join := c.join
	if c.State.Floor.Unfinished && c.State.Floor.Closing == nil {
		join = c.carryOn
	}
	if err := join(retry.ID); err != nil {
		return err
	}
	retry.Task, retry.To = task.Index, []string{events.Floor}
	if c.commit(retry); !ledger.InPlan(task) {
		c.redispatch(task, "")
	}
	return nil
}
