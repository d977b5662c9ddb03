package floor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"orkas/events"
)

// maxCrashes is how often a turn may lose its host before it is parked.
const maxCrashes = 3

// join makes sure of a running turn for the draft with this id: the one under
// way, one that waits for the user, or else a new one.
func (c *Chair) join(id string) error {
	floor := &c.State.Floor
	if c.Running() || len(c.State.Asks.Open) > 0 {
		return c.carryOn(id)
	} else if id != c.Ticket {
		return errRetry
	}
	if c.Foreign {
		c.mend()
	}
	if ledger := &c.State.Ledger; floor.Unfinished && (floor.Awake || len(ledger.Running)+len(ledger.Queued)+len(c.State.Calls.Open) > 0 || ledger.PlanOpen() && floor.HolderTask == 0) {
		c.endTurn(events.Stopped, "it was interrupted, and the user sent a new message")
	} else if floor.Unfinished { // it was cut off after its answer
		c.endTurn(events.Done, "")
	}
	c.announce(events.TurnStarted, 0, events.Data{Workspace: c.Workspace, Model: c.Model, Budget: c.Budget}, events.User, events.Commander)
	return nil
}

// carryOn sets the unfinished turn running for the draft with this id, unless it is.
func (c *Chair) carryOn(id string) error {
	if c.Running() {
		return nil
	} else if id != c.Ticket {
		return errRetry
	}
	if c.Foreign && c.cause != nil && c.cause.Task == 0 && (c.cause.Kind == events.Stop || c.cause.Kind == events.Failure) {
		return errors.New("this copy ends as its turn does: `orkas resume` finishes that")
	}
	return c.setRunning(events.Event{Kind: events.TurnResumed, From: events.User, To: []string{events.Commander}})
}

func (c *Chair) setRunning(resumed events.Event) error {
	floor := &c.State.Floor
	resumed.Data.Model, resumed.Data.Budget = c.Model, cmp.Or(c.Budget, floor.Budget)
	if resumed.Data.Budget.SpentBy(floor.Usage) && floor.Closing == nil {
		return errors.New(spentReason(resumed.Data.Budget, floor.Usage))
	}
	if c.Foreign {
		resumed.Data.Workspace = c.Workspace
	}
	if c.commit(resumed); c.Foreign {
		c.mend()
	}
	return nil
}

func (c *Chair) resume(e events.Event, automatic bool) error {
	floor := &c.State.Floor
	switch {
	case c.Running(), floor.Waiting && (automatic || c.Budget == nil), (floor.Parked || c.Foreign) && automatic: // nothing to do
		return nil
	case e.ID != c.Ticket:
		return errRetry
	case floor.Interruption == "" && !floor.Waiting && !c.Foreign && floor.Crashes+1 >= maxCrashes:
		// It keeps the draft's id, and so is the answer to that draft and its retries.
		c.park(e.ID, fmt.Sprintf("Orkas crashed %d times in this turn, so it is parked: see host.log in Orkas's home, then `orkas resume` tries again", maxCrashes))
		return nil
	}
	e.Data.Automatic = automatic
	return c.setRunning(e)
}

func (c *Chair) park(id, reason string) {
	c.commit(events.Event{
		ID: id, Kind: events.TurnInterrupted, From: events.Floor, To: []string{events.User, events.Commander},
		Data: events.Data{Status: events.Parked, Text: reason},
	})
}

// advance does the next thing that the ledger calls for, and reports whether there was one.
func (c *Chair) advance() bool {
	floor, ledger := &c.State.Floor, &c.State.Ledger
	switch {
	case len(ledger.Queued) > 0 && len(ledger.Running) < c.MaxParallel && !floor.Spent:
		task := ledger.Task(ledger.Queued[0])
		c.announce(events.TaskStarted, task.Index, events.Data{}, task.Assignee)
	case ledger.Plan.Call != "" && floor.LastInput > floor.Seen:
		c.wake(events.CueNews, "The plan goes on meanwhile, and you will be told when it ends.\n\n"+c.describePlan())
	case floor.Holder == events.Commander && ledger.PlanOpen() && c.advancePlan():
	case len(ledger.Running) > 0, c.State.Calls.Busy(0), floor.Awake && len(c.State.Calls.Open[0]) == 0 && !floor.Stalled:
		return false // someone is at work
	case len(ledger.Queued) > 0 || floor.Stalled:
		c.park("", spentReason(floor.Budget, floor.Usage))
	case len(c.State.Asks.Open) > 0:
		c.announce(events.TurnWaiting, 0, events.Data{}, events.User, events.Commander)
	case ledger.Plan.Call != "":
		c.abandonUnstarted(floor.Holder)
		c.announce(events.ToolResult, 0, events.Data{
			Call: ledger.Plan.Call, Tool: events.PlanSet, Status: events.Pending, Text: "The plan is set, and waits until " + floor.Holder + " hands the floor back.",
		}, events.Commander)
	case ledger.Unanswered != "":
		c.endTurn(events.Failed, ledger.Unanswered)
	default:
		c.endTurn(events.Done, "")
	}
	return true
}

// charge announces that the budget is spent ahead of the event whose usage
// spends it, so that no agent can see that event and start another call.
func (c *Chair) charge(usage *events.Usage) {
	floor, ledger := &c.State.Floor, &c.State.Ledger
	if floor.Spent || !floor.Budget.SpentBy(floor.Usage.Plus(usage)) {
		return
	}
	to := []string{events.User, events.Commander}
	for _, index := range ledger.Running {
		if name := ledger.Task(index).Assignee; !slices.Contains(to, name) {
			to = append(to, name)
		}
	}
	c.announce(events.BudgetSpent, 0, events.Data{Budget: floor.Budget}, to...)
}

func spentReason(budget *events.Budget, usage *events.Usage) string {
	const reason = "the budget of %s is spent (%s so far): `orkas resume %s` with a larger one goes on"
	if used := usage.InputTokens + usage.OutputTokens; budget.Tokens > 0 && used >= budget.Tokens {
		return fmt.Sprintf(reason, fmt.Sprint(budget.Tokens, " tokens"), fmt.Sprint(used), "--budget-tokens N")
	} else if usage.CostUSD == nil {
		return "the turn's cost so far is unknown, so a budget in dollars cannot be kept: `orkas resume --budget-tokens N` goes on"
	}
	return fmt.Sprintf(reason, fmt.Sprintf("$%g", budget.USD), fmt.Sprintf("$%.4f", *usage.CostUSD), "--budget USD")
}

// endTurn gives every unfinished task an end and every open call a result, so
// that the next turn starts from a history that any model accepts. A plan that
// waits for another agent to give up the floor is left for a later turn.
func (c *Chair) endTurn(status events.Status, reason string) {
	floor, ledger := &c.State.Floor, &c.State.Ledger
	if floor.Closing != nil {
		for _, request := range c.State.Asks.Of(events.ApprovalRequest) {
			c.commit(approval(request, events.Floor, events.Denied, "the turn was stopped"))
		}
		if !c.Running() {
			c.announce(events.TurnEnded, 0, *floor.Closing, events.User, events.Commander)
		}
		return
	}
	c.ending = true
	defer func() { c.ending = false }()
	cause := "the turn ended because " + reason
	keepsPlan := floor.Holder != events.Commander && status != events.Stopped
	for i := range ledger.Tasks {
		switch task := &ledger.Tasks[i]; {
		case task.Status.Finished():
		case slices.Contains(ledger.Running, task.Index), task.Index == ledger.Own && !keepsPlan:
			c.endTask(task, events.Failed, cause)
		case !keepsPlan || task.Status == events.Blocked || slices.Contains(ledger.Queued, task.Index):
			c.endTask(task, events.Skipped, cause)
		}
	}
	c.abandonCalls(0, cause)
	kind := events.TurnEnded
	if floor.Wrote && c.Running() {
		kind = events.TurnClosing
	}
	c.announce(kind, 0, events.Data{Status: status, Text: reason}, events.User, events.Commander)
}
