package floor

import (
	"errors"

	"orkas/events"
	"orkas/internal/forms"
	"orkas/projections"
)

// ask puts a question to the user, and blocks the task that it is for.
func (c *Chair) ask(question events.Event) {
	question.To = []string{events.User}
	c.commit(question)
	if task := c.State.Ledger.Task(question.Task); task != nil {
		c.block(task)
	}
}

func (c *Chair) block(task *projections.Task) {
	c.announce(events.TaskPaused, task.Index, events.Data{Status: events.Blocked}, task.Assignee)
}

// takeAnswer commits the user's message as the answer to a question.
func (c *Chair) takeAnswer(message events.Event, question projections.Ask) (err error) {
	if message.Data.Arguments, err = forms.Fill(question.Fields, message.Data.Text); err != nil {
		return err
	}
	if err := c.carryOn(message.ID); err != nil {
		return err
	}
	message.To, message.Task, message.Data.Call, message.Data.Answers = []string{question.From}, question.Task, question.Call, question.Seq
	c.commit(message)
	if task := c.State.Ledger.Task(question.Task); task != nil && task.Assignee == events.User {
		c.endUsersStep(task, message.Data)
	}
	return nil
}

func (c *Chair) endUsersStep(task *projections.Task, answer events.Data) {
	c.announce(events.TaskEnded, task.Index, events.Data{Status: events.Done, Text: events.Clip(answer.Answer(), projections.OutputBytes)}, events.User)
}

// requestApproval commits a request and, unless it takes a person, its answer.
func (c *Chair) requestApproval(request events.Event, agent string) {
	answer, why, covered := events.AllowedOnce, c.covered(request.Data.Concerns), false
	if closing := c.State.Floor.Closing; closing != nil && closing.Status == events.Stopped {
		answer, why = events.Denied, "the turn was stopped"
	} else if why == "" {
		answer, why = c.Consent()
	} else {
		covered = true
	}
	request.To, request.Data.Automatic, request.Data.Covered = []string{events.User, agent}, answer != "", covered
	if c.commit(request); answer != "" {
		e := approval(*c.State.Asks.Find(c.State.Head), events.Floor, answer, why)
		e.Data.Covered = covered
		c.commit(e)
	}
}

// covered says which earlier answer allows all of these, if one does.
func (c *Chair) covered(concerns []events.Concern) (why string) {
	why = "the user allowed it for this run"
	for _, concern := range concerns {
		if concern.Lasting && c.Permissions != nil && c.Permissions.Has(concern.Pattern) {
			why = "the user always allows it"
		} else if !c.State.Asks.Covers([]events.Concern{concern}) {
			return ""
		}
	}
	return why
}

func approval(request projections.Ask, from string, answer events.Status, why string) events.Event {
	return events.Event{
		Kind: events.Approval, From: from, To: []string{events.Tools, request.From}, Task: request.Task,
		Data: events.Data{Call: request.Call, Answers: request.Seq, Status: answer, Text: why},
	}
}

// approve commits the user's answer to a request, and settles the others that it covers.
func (c *Chair) approve(draft events.Event) error {
	asks, answer := &c.State.Asks, draft.Data.Status
	request := asks.Find(draft.Data.Answers)
	switch {
	case !answer.Allows() && answer != events.Denied:
		return errors.New("an approval is allowed_once, allowed_for_run, allowed_always or denied")
	case request == nil || request.Kind != events.ApprovalRequest:
		return nil // another window has answered
	case answer == events.AllowedAlways && !events.Lasting(request.Concerns):
		return errors.New("this request cannot be allowed always: allow it once, or for the run")
	}
	// A request that came with a copy may have been written by anyone.
	if answer == events.AllowedAlways && (c.Foreign && request.Seq <= c.Opened || c.Permissions == nil) {
		answer, draft.Data.Text = events.AllowedOnce, "a request that came with a fork or an import is allowed only once"
	} else if answer == events.AllowedAlways {
		if err := c.Permissions.Add(request.Concerns...); err != nil {
			return err
		}
	} else if answer == events.AllowedOnce && events.WholeRun(request.Concerns) {
		answer = events.AllowedForRun
	}
	e := approval(*request, events.User, answer, draft.Data.Text)
	if err := c.carryOn(draft.ID); err != nil {
		return err
	}
	e.ID = draft.ID
	c.commit(e)
	for _, other := range asks.Of(events.ApprovalRequest) {
		if why := c.covered(other.Concerns); why != "" {
			c.commit(approval(other, events.Floor, events.AllowedOnce, why))
		}
	}
	return nil
}
