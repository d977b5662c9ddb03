package floor

import (
	"slices"

	"orkas/events"
	"orkas/projections"
)

// mend finishes the floor's last decision. The journal holds whole decisions, but
// a fork or an import may end between a proposed event and those that follow from it.
func (c *Chair) mend() {
	cause, floor, ledger := c.cause, &c.State.Floor, &c.State.Ledger
	if cause == nil || !floor.Unfinished || floor.Closing != nil {
		return
	}
	c.mendCalls()
	task := ledger.Task(cause.Task)
	working := task != nil && task.Status == events.InProgress && task.Started < cause.Seq
	switch data := cause.Data; {
	case cause.Kind == events.Failure && task == nil:
		c.endTurn(events.Failed, data.Text)
	case cause.Kind == events.Stop && task == nil:
		c.endTurn(events.Stopped, "the user stopped it")
	case cause.Kind == events.Failure && working:
		c.failTask(task.Index, data.Text, data.Status == events.Transient)
	case cause.Kind == events.Notice && data.Status == events.Spent && working:
		c.requeue(task)
	case cause.Kind == events.Stop && !task.Status.Finished():
		c.failTask(task.Index, "the user stopped it", false)
	case projections.IsReport(cause):
		if working {
			c.endTask(task, events.Done, "")
		}
		c.handBack(task, data.HandBack)
	case cause.Kind == events.Aside && cause.Task == 0 && ledger.Own != 0 && ledger.Task(ledger.Own).Started < cause.Seq:
		c.endOwnStep(data.Text)
	case projections.IsDispatch(cause) && data.Tool == events.HandOffTo && c.Team[task.Assignee] && floor.HolderTask != task.Index:
		c.announce(events.FloorMoved, task.Index, events.Data{}, task.Assignee, events.User)
	case cause.Kind == events.ApprovalRequest && data.Automatic && c.State.Asks.Find(cause.Seq) != nil:
		c.commit(approval(*c.State.Asks.Find(cause.Seq), events.Floor, events.Denied, "the conversation was copied before the answer"))
	case data.Answers != 0 && task != nil && task.Assignee == events.User && task.Status == events.Pending:
		c.endUsersStep(task, data)
	}
	for _, question := range c.State.Asks.Of(events.Question) {
		if asker := ledger.Task(question.Task); asker != nil && asker.Status != events.Blocked {
			c.block(asker)
		}
	}
}

// mendCalls gives a result to each call that nothing is left to answer.
func (c *Chair) mendCalls() {
	const reason = "the conversation was copied as its task ended"
	ledger := &c.State.Ledger
	for i := range ledger.Tasks {
		if task := &ledger.Tasks[i]; task.Status.Finished() {
			c.abandonCalls(task.Index, reason)
		}
	}
	for _, call := range slices.Clone(c.State.Calls.Open[0]) {
		awaited := call.ID == ledger.Plan.Call || slices.ContainsFunc(ledger.Tasks, func(task projections.Task) bool { return task.Call == call.ID }) ||
			slices.ContainsFunc(c.State.Asks.Open, func(ask projections.Ask) bool { return ask.Task == 0 && ask.Call == call.ID })
		if call.Passive && !awaited {
			c.abandonCall(0, call, "left unfinished: "+reason)
		}
	}
}
