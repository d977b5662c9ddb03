package floor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"orkas/events"
	"orkas/projections"
)

// inputFor fills in a step's references to the steps before it. What is filled in is not read again for more.
func (c *Chair) inputFor(step events.Step) string {
	return events.FillReferences(cmp.Or(step.Input, step.Title), func(number int, field string) string {
		task := c.State.Ledger.Step(number)
		switch {
		case field == events.OutputFiles:
			return cmp.Or(strings.Join(task.Files, ", "), "(no files)")
		case task.Status != events.Done:
			return fmt.Sprintf("(step %d was skipped: %s)", number, task.Reason)
		}
		return task.Output
	})
}

// briefFor is the message that dispatches a step.
func (c *Chair) briefFor(task *projections.Task) string {
	plan := &c.State.Ledger.Plan
	step := plan.Steps[task.Step-1]
	parts := []string{c.inputFor(step)}
	var referenced []int
	events.FillReferences(step.Input, func(number int, field string) string {
		if field == events.OutputSummary {
			referenced = append(referenced, number)
		}
		return ""
	})
	for _, number := range step.WaitFor {
		if !slices.Contains(referenced, number) {
			parts = append(parts, describeTask(c.State.Ledger.Step(number), fmt.Sprint("Earlier, step ", number)))
		}
	}
	if plan.Request != "" {
		parts = append(parts, "This is one step towards what the user asked for:\n"+events.WithAttachments(plan.Request, plan.Attachments))
	}
	return strings.Join(parts, "\n\n")
}

func (c *Chair) describePlan() string {
	var text strings.Builder
	for i, step := range c.State.Ledger.Plan.Steps {
		fmt.Fprintln(&text, describeTask(c.State.Ledger.Task(step.Task), fmt.Sprintf("Step %d, %s,", i+1, step.Title)))
	}
	return text.String()
}

func describeTask(task *projections.Task, name string) string {
	text := fmt.Sprintf("%s by %s: %s.", name, task.Assignee, task.Status)
	if task.Status == events.Done {
		text += "\n" + task.Output
	} else if task.Reason != "" {
		text += " " + task.Reason
	}
	if len(task.Files) > 0 {
		text += "\nFiles: " + strings.Join(task.Files, ", ")
	}
	return text
}
