package floor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"orkas/events"
	"orkas/projections"
)

// stepAttempts is how often a step is dispatched while its failures are transient.
const stepAttempts = 3

// setPlan lays a plan out in the ledger, as an amendment of the present one if that can still be amended.
func (c *Chair) setPlan(draft events.Event) error {
	ledger := &c.State.Ledger
	if ledger.Plan.Call != "" {
		return errors.New("this reply has set a plan already: put all the steps in one")
	}
	steps, old := slices.Clone(draft.Data.Steps), ledger.Plan.Steps
	draft.Data.Text, draft.Data.Attachments = c.State.Floor.Request, c.State.Floor.Attachments
	amends, err := c.amends(steps)
	if err != nil {
		return err
	}
	next, dropped := len(ledger.Tasks)+1, old
	if amends {
		draft.Data.Text, draft.Data.Attachments, dropped = ledger.Plan.Request, ledger.Plan.Attachments, old[min(len(steps), len(old)):]
	}
	for i := range steps {
		if amends && i < len(old) {
			steps[i].Task, steps[i].Kept = old[i].Task, !c.amendable(ledger.Task(old[i].Task))
		} else {
			steps[i].Task, steps[i].Kept, next = next, false, next+1
		}
	}
	if err := c.roomFor(next - 1 - len(ledger.Tasks)); err != nil {
		return err
	}
	for _, step := range dropped {
		if task := ledger.Task(step.Task); task.Status == events.Pending {
			c.endTask(task, events.Skipped, "the commander left it out of the plan")
		}
	}
	draft.To, draft.Data.Steps = []string{events.Floor}, steps
	c.commit(draft)
	return nil
}

func (c *Chair) amendable(task *projections.Task) bool {
	return task.Status == events.Failed || task.Status == events.Pending && !slices.Contains(c.State.Ledger.Queued, task.Index)
}

// amends reports whether steps are the present plan over again, with changes to those that are unfinished.
func (c *Chair) amends(steps []events.Step) (bool, error) {
	ledger := &c.State.Ledger
	if !ledger.PlanUnfinished() && ledger.Plan.Told != events.CueFailure {
		return false, nil
	}
	for i, old := range ledger.Plan.Steps {
		task := ledger.Task(old.Task)
		if c.amendable(task) || i < len(steps) && (strings.EqualFold(steps[i].Title, old.Title) || old.Input != "" && steps[i].Input == old.Input) {
			continue
		}
		// A shorter list is a new plan for what is left. One as long would do finished work over again.
		if ledger.PlanUnderWay() || len(steps) >= len(ledger.Plan.Steps) {
			return false, fmt.Errorf("step %d, %q, is %s and keeps its number: send the whole plan again with that step as it was, changing only those that failed or are pending",
				i+1, old.Title, task.Status)
		}
		return false, nil
	}
	return true, nil
}

// advancePlan takes the plan's next step, if there is one to take.
func (c *Chair) advancePlan() (moved bool) {
	floor, ledger := &c.State.Floor, &c.State.Ledger
	underWay := len(ledger.Running) + len(ledger.Queued)
	if ledger.Own != 0 {
		if underWay++; !floor.Awake {
			task := ledger.Task(ledger.Own)
			c.wake(events.CueStep, fmt.Sprintf("Step %d of the plan is yours. Do it, then reply with just its result, which goes to the later steps and not to the user.\n\n%s",
				task.Step, c.briefFor(task)))
			return true
		}
	}
	if ledger.PlanHas(events.Blocked) {
		return false
	}
	ready := ledger.Ready()
	if ledger.PlanHas(events.Failed) { // no new step starts until that is dealt with
		ready = slices.DeleteFunc(ready, func(task *projections.Task) bool { return task.Brief == "" })
	}
	for _, task := range ready {
		if underWay < c.MaxParallel && (task.Assignee != events.Commander || !floor.Awake && ledger.Own == 0) {
			c.dispatchStep(task)
			return true
		}
	}
	switch {
	case floor.Awake || ledger.PlanUnderWay() || len(ready) > 0:
		return false
	case ledger.Plan.Told != "":
		c.skipPending("a step failed, and the commander did not amend the plan")
	case ledger.PlanHas(events.Failed) && !c.aborted():
		c.wake(events.CueFailure, "The plan has halted, because a step failed.\n\n"+c.describePlan()+
			"\nTo go on, call plan_set with the whole plan, changing only the steps that failed or are pending. Or answer the user, which skips them.")
	default:
		c.skipPending("the plan ended")
		c.wake(events.CueEnd, "The plan has ended.\n\n"+c.describePlan()+"\nAnswer the user.")
	}
	return true
}

func (c *Chair) aborted() bool {
	ledger := &c.State.Ledger
	return slices.ContainsFunc(ledger.Plan.Steps, func(step events.Step) bool {
		return step.OnFailure == events.AbortPlan && ledger.Task(step.Task).Status == events.Failed
	})
}

func (c *Chair) dispatchStep(task *projections.Task) {
	switch step := c.State.Ledger.Plan.Steps[task.Step-1]; task.Assignee {
	case events.Commander:
		c.announce(events.TaskStarted, task.Index, events.Data{}, events.Commander)
	case events.User:
		c.ask(events.Event{Kind: events.Question, From: events.Commander, Task: task.Index, Data: events.Data{Text: c.inputFor(step), Fields: step.Fields}})
	default:
		c.redispatch(task, c.briefFor(task))
	}
}

func (c *Chair) skipPending(reason string) {
	for _, step := range c.State.Ledger.Plan.Steps {
		if task := c.State.Ledger.Task(step.Task); task.Status == events.Pending || task.Status == events.Blocked {
			c.endTask(task, events.Skipped, reason)
		}
	}
}
