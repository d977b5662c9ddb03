package commander

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/engine"
	"orkas/internal/forms"
	"orkas/internal/tools"
)

const (
	maxSteps = 200
	// maxPlanBytes keeps a plan's event, whose steps are never abridged, within a stock NATS payload.
	maxPlanBytes = 256 << 10
)

var errPlanSize = fmt.Errorf("a plan has 1 to %d steps, and at most %d KiB", maxSteps, maxPlanBytes>>10)

var planSet = tools.Signature{
	Name: events.PlanSet,
	Description: "Run several tasks as a graph of steps, numbered from 1. You are woken when it ends or a step fails; " +
		"to amend it, send it whole again with the unfinished steps changed.",
	Params: []tools.Param{{Name: "steps", Type: "array", Items: `{"type":"object","properties":{"title":{"type":"string"},` +
		`"assignee":{"type":"string","description":"An agent, commander, or user for a question"},` +
		`"input":{"type":"string","description":"The task. It may hold {{step_N.output_summary}} and {{step_N.output_files}}"},` +
		`"wait_for":{"type":"array","items":{"type":"integer"},"description":"Default: the step before. [] for none"},` +
		`"on_failure":{"type":"string","enum":["ask_commander","abort_plan","continue"]}},"required":["title","assignee"]}`}},
}

// planArgs takes only what is the model's to say: a status that it writes is ignored.
type planArgs struct {
	Steps []struct {
		Title     string       `json:"title"`
		Assignee  string       `json:"assignee"`
		Input     string       `json:"input"`
		WaitFor   []int        `json:"wait_for"`
		OnFailure string       `json:"on_failure"`
		Fields    []forms.Spec `json:"fields"`
	} `json:"steps"`
}

func planTool(team config.Team) agent.ChatTool {
	return agent.ChatTool{Signature: planSet, Manner: engine.Delegates, Draft: func(call events.Call) (events.Event, error) {
		if len(call.Arguments) > 4*maxPlanBytes { // no escapes or indentation make a plan so much longer
			return events.Event{}, errPlanSize
		}
		args, err := tools.Parse[planArgs](planSet, call.Arguments)
		if err != nil {
			return events.Event{}, err
		}
		steps, err := args.check(team)
		if err != nil {
			return events.Event{}, fmt.Errorf("%w. Nothing was started: send the plan again", err)
		}
		return events.Event{Kind: events.Plan, Data: events.Data{Steps: steps}}, nil
	}}
}

func (a planArgs) check(team config.Team) ([]events.Step, error) {
	if len(a.Steps) == 0 || len(a.Steps) > maxSteps {
		return nil, errPlanSize
	} else if encoded, _ := json.Marshal(a); len(encoded) > maxPlanBytes {
		return nil, errPlanSize
	}
	steps := make([]events.Step, len(a.Steps))
	for i, given := range a.Steps {
		step := events.Step{Title: strings.TrimSpace(given.Title), Input: given.Input, WaitFor: given.WaitFor, OnFailure: cmp.Or(given.OnFailure, events.AskCommander)}
		if step.WaitFor == nil {
			step.WaitFor = []int{i}[:min(i, 1)]
		}
		step.WaitFor = append([]int{}, slices.Compact(slices.Sorted(slices.Values(step.WaitFor)))...)
		var unknown, badForm error
		step.Assignee, unknown = findAgent(team, given.Assignee, events.Commander, events.User)
		step.Fields, badForm = forms.Fields(given.Fields)
		if err := cmp.Or(unknown, badForm, checkStep(step, len(steps))); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
		steps[i] = step
	}
	return steps, checkGraph(steps)
}

func checkStep(step events.Step, count int) error {
	switch {
	case step.Title == "":
		return errors.New("it needs a title")
	case !slices.Contains([]string{events.AskCommander, events.AbortPlan, events.Continue}, step.OnFailure):
		return errors.New("on_failure must be ask_commander, abort_plan or continue")
	case slices.ContainsFunc(step.WaitFor, func(n int) bool { return n < 1 || n > count }):
		return fmt.Errorf("wait_for names a step that does not exist; they are numbered from 1 to %d", count)
	}
	return nil
}

// checkGraph refuses a cycle, and a reference to a step that need not have finished.
func checkGraph(steps []events.Step) (err error) {
	for i, step := range steps {
		before := slices.Clone(step.WaitFor)
		for at := 0; at < len(before); at++ {
			for _, n := range steps[before[at]-1].WaitFor {
				if !slices.Contains(before, n) {
					before = append(before, n)
				}
			}
		}
		if slices.Contains(before, i+1) {
			return fmt.Errorf("step %d waits for itself through wait_for, which is a cycle", i+1)
		}
		events.FillReferences(cmp.Or(step.Input, step.Title), func(n int, field string) string {
			if n < 1 || n > len(steps) || field != events.OutputSummary && field != events.OutputFiles {
				err = fmt.Errorf("step %d has a bad reference: write {{step_N.output_summary}} or {{step_N.output_files}}, with N from 1 to %d", i+1, len(steps))
			} else if !slices.Contains(before, n) {
				err = fmt.Errorf("step %d has a reference to step %d, which it does not wait for: add that to its wait_for", i+1, n)
			}
			return ""
		})
		if err != nil {
			return err
		}
	}
	return nil
}
