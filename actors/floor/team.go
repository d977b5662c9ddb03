package floor

import (
	"errors"
	"fmt"

	"orkas/events"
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
		if task == nil || task.Status != events.InProgress || task.Assignee == events.Commander {
			return fmt.Errorf("task %d is not in progress", draft.Task)
		}
		agent = task.Assignee
	}
	accepted := false
	switch {
	case draft.From == events.Host:
		accepted = c.fromHost(draft, agent)
	case c.State.Floor.Closing != nil:
	case draft.From == events.Tools:
		accepted = c.fromRunner(draft, agent)
	case draft.From == agent:
		accepted = c.fromAgent(draft)
	}
	if !accepted {
		return fmt.Errorf("%s cannot propose %q now", draft.From, draft.Kind)
	}
	return nil
}

func (c *Chair) fromHost(draft events.Event, agent string) (accepted bool) {
	closing := c.State.Floor.Closing
	switch {
	case draft.Kind == events.TurnInterrupted:
		draft.To = []string{events.User, events.Commander}
		c.commit(draft)
	case draft.Kind == events.Failure && closing == nil:
		draft.To = []string{events.Floor, agent}
		c.fail(draft)
	case draft.Kind == events.ApprovalRequest && closing != nil:
		c.requestApproval(draft, agent)
	case draft.Kind == events.Changes && closing != nil:
		if draft.To = []string{events.User}; len(draft.Data.Files) > 0 || draft.Data.Text != "" {
			c.commit(draft)
		}
		c.announce(events.TurnEnded, 0, *closing, events.User, events.Commander)
	default:
		return false
	}
	return true
}

func (c *Chair) fromRunner(draft events.Event, agent string) (accepted bool) {
	switch call := c.State.Calls.Find(draft.Task, draft.Data.Call); {
	case call == nil || !call.Started || call.Passive:
		return false
	case draft.Kind == events.ToolResult:
		draft.To = []string{agent}
		c.commit(draft)
	case draft.Kind == events.ApprovalRequest:
		c.requestApproval(draft, agent)
	default:
		return false
	}
	return true
}

func (c *Chair) fromAgent(draft events.Event) (accepted bool) {
	if draft.Kind == events.Failure {
		draft.To = []string{events.Floor}
		c.fail(draft)
		return true
	}
	if draft.Data.Call != "" {
		call := c.State.Calls.Find(draft.Task, draft.Data.Call)
		if call != nil && call.External { // the agent is its runner
			return c.fromRunner(draft, draft.From)
		}
		return call != nil && !call.Started && c.startCall(draft)
	}
	overlaps := draft.Kind == events.ModelReply && draft.Data.External && draft.Task != 0
	if len(c.State.Calls.Open[draft.Task]) > 0 && !overlaps || draft.Task == 0 && !c.State.Floor.Awake {
		return false
	}
	draft.To = nil
	switch draft.Kind {
	case events.ModelReply, events.Summary, events.Notice:
		c.charge(draft.Data.Usage)
		c.commit(draft)
	case events.Message:
		c.charge(draft.Data.Usage)
		c.answer(draft)
	default:
		return false
	}
	return true
}

// startCall sets going one of the calls that an agent's reply made.
func (c *Chair) startCall(draft events.Event) (accepted bool) {
	switch {
	case draft.Kind == events.ToolCall:
		draft.To = []string{events.Tools}
		c.commit(draft)
	case draft.Kind == events.ToolResult:
		draft.To = []string{draft.From}
		c.commit(draft)
	case draft.Kind == events.Question && draft.From != events.Anonymous:
		c.ask(draft)
	case draft.Task != 0: // only the commander delegates
		return false
	case draft.Kind.Spoken() && len(draft.To) == 1:
		c.refuseCall(draft, c.delegate(draft))
	case draft.Kind == events.Plan:
		c.refuseCall(draft, c.setPlan(draft))
	default:
		return false
	}
	return true
}

// refuseCall answers a call with the reason why it could not start, if there is one.
func (c *Chair) refuseCall(draft events.Event, reason error) {
	if reason != nil {
		result := events.FailedResult(events.Call{ID: draft.Data.Call, Tool: draft.Data.Tool}, reason.Error())
		c.commit(events.Event{ID: draft.ID, Kind: events.ToolResult, From: events.Floor, To: []string{draft.From}, Data: result})
	}
}

func (c *Chair) fail(failure events.Event) {
	c.charge(failure.Data.Usage)
	switch {
	case failure.Data.Status == events.Spent:
		failure.Kind = events.Notice
		if c.commit(failure); failure.Task != 0 {
			c.requeue(c.State.Ledger.Task(failure.Task))
		}
	case failure.Task == 0:
		c.commit(failure)
		c.endTurn(events.Failed, failure.Data.Text)
	default:
		c.commit(failure)
		c.failTask(failure.Task, failure.Data.Text, failure.Data.Status == events.Transient)
	}
}
