package projections

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"orkas/events"
)

const (
	effortTextBytes, effortLineBytes = 600, 240
	// maxEfforts of a conversation are kept, and maxEffortLines of each one's steps, errors and skills.
	maxEfforts, maxEffortLines = 200, 12
)

// Effort is a named agent's work on one request: from a dispatch or the user's message to its report.
type Effort struct {
	Conversation string `json:"conversation"`
	Seq          uint64 `json:"seq"`
	Device       string `json:"device"`
	Agent        string `json:"agent"`
	Task         int    `json:"task"`
	Request      string `json:"request"`
	// Report is the agent's answer, or why it failed. Asks is set if the answer ends in a question.
	Report string `json:"report,omitempty"`
	Asks   bool   `json:"asks,omitempty"`
	// Ended is zero while it goes on. Outcome is then Done, Failed, or Stopped if the agent was not to blame.
	Ended   time.Time     `json:"ended,omitzero"`
	Outcome events.Status `json:"outcome,omitempty"`
	// Calls counts its tool calls, and Steps has the latest.
	Calls  int      `json:"calls,omitempty"`
	Steps  []string `json:"steps,omitempty"`
	Skills []string `json:"skills,omitempty"`
	// Errors are the real ones. Retried is set if it made more calls after the last, and Recovered once one of those worked.
	Errors    []string `json:"errors,omitempty"`
	Retried   bool     `json:"retried,omitempty"`
	Recovered bool     `json:"recovered,omitempty"`
	// Correction is the user's message that found fault with it.
	Correction string    `json:"correction,omitempty"`
	Corrected  time.Time `json:"corrected,omitzero"`
	// Heard is set once the user has written to anyone since it ended.
	Heard bool `json:"heard,omitempty"`
}

// Efforts folds a conversation into its named agents' efforts. It can be stored as JSON and carried on from Head.
type Efforts struct {
	Head uint64   `json:"head"`
	All  []Effort `json:"all"`
}

func named(agent string) bool {
	return agent != "" && agent != events.Commander && agent != events.User && agent[0] != '_'
}

// Apply folds in the next event.
func (f *Efforts) Apply(e *events.Event) {
	f.Head = e.Seq
	fromUser := e.Kind == events.Message && e.From == events.User && e.Data.Answers == 0
	if fromUser {
		f.hear(e)
	}
	effort := f.latest(func(each *Effort) bool { return each.Task == e.Task && each.Ended.IsZero() })
	if effort != nil {
		effort.apply(e)
	} else if (fromUser || IsDispatch(e)) && named(e.Recipient()) {
		f.All = append(f.All[max(len(f.All)-maxEfforts+1, 0):], Effort{
			Conversation: e.Conversation, Seq: e.Seq, Device: e.Device, Agent: e.Recipient(), Task: e.Task, Request: events.Clip(e.Data.Text, effortTextBytes),
		})
	}
}

func (f *Efforts) latest(matches func(*Effort) bool) *Effort {
	for i := range slices.Backward(f.All) {
		if matches(&f.All[i]) {
			return &f.All[i]
		}
	}
	return nil
}

// hear lays a correction on the agent that it is sent to. One to the commander falls on
// the agents that it names, or else on all whose work has ended since the user last wrote.
func (f *Efforts) hear(e *events.Event) {
	agents := []string{e.Recipient()}
	if !named(e.Recipient()) {
		agents = nil
		for _, each := range f.All {
			if !each.Heard && each.Outcome == events.Done && !slices.Contains(agents, each.Agent) {
				agents = append(agents, each.Agent)
			}
		}
		if mentioned := slices.DeleteFunc(slices.Clone(agents), func(agent string) bool { return !mentions(e.Data.Text, agent) }); len(mentioned) > 0 {
			agents = mentioned
		}
	}
	for _, agent := range agents {
		effort := f.latest(func(each *Effort) bool { return each.Agent == agent && each.Task == e.Task })
		if effort == nil {
			effort = f.latest(func(each *Effort) bool { return each.Agent == agent })
		}
		if effort != nil && IsCorrection(e.Data.Text, effort.Asks) {
			effort.Correction, effort.Corrected = events.Clip(e.Data.Text, effortTextBytes), e.Time
		}
	}
	for i := range f.All {
		f.All[i].Heard = !f.All[i].Ended.IsZero()
	}
}

func (t *Effort) apply(e *events.Event) {
	switch data := e.Data; {
	case e.Kind == events.ModelReply:
		t.Retried = len(t.Errors) > 0
	case e.Kind == events.ToolCall:
		t.Calls++
		t.Steps = keep(t.Steps, data.Tool+" "+data.Arguments)
		var skill struct{ Name string }
		if data.Tool == "skill" && json.Unmarshal([]byte(data.Arguments), &skill) == nil && skill.Name != "" && !slices.Contains(t.Skills, skill.Name) {
			t.Skills = keep(t.Skills, skill.Name)
		}
	case e.Kind == events.ToolResult && data.Status == events.Done:
		t.Recovered = t.Recovered || t.Retried
	case e.Kind == events.ToolResult && e.From == events.Tools && realError(data):
		t.Errors, t.Retried, t.Recovered = keep(t.Errors, data.Tool+": "+strings.TrimPrefix(data.Text, "Error: ")), false, false
	case IsReport(e):
		t.Report = events.Clip(data.Text, effortTextBytes)
		t.Asks = strings.HasSuffix(strings.TrimRight(data.Text, " \n*_)"), "?") || strings.HasSuffix(data.Text, "？")
	case e.Kind == events.Failure && e.From == t.Agent && data.Status == "":
		t.Outcome = events.Failed
	case e.Kind == events.TaskEnded:
		if t.Ended = e.Time; data.Status == events.Done {
			t.Outcome = events.Done
			return
		} else if t.Outcome == "" {
			t.Outcome = events.Stopped
		}
		t.Report = events.Clip(data.Text, effortTextBytes)
	}
}

func keep(lines []string, line string) []string {
	return append(lines[max(len(lines)-maxEffortLines+1, 0):], events.Headline(line, effortLineBytes))
}

// realError leaves out what teaches nothing: a refusal, a crash, a search that found nothing, and a network that was down.
func realError(result events.Data) bool {
	text := strings.ToLower(events.Headline(strings.TrimPrefix(result.Text, "Error: "), effortLineBytes))
	if result.Status != events.Failed || strings.HasPrefix(text, "not run") || strings.HasPrefix(text, "interrupted") || text == "exit status 1" {
		return false
	}
	return !slices.ContainsFunc([]string{
		"connection reset", "i/o timeout", "deadline exceeded", "rate limit", "too many requests", "temporary failure", "temporarily unavailable",
		"service unavailable", "bad gateway", "gateway timeout",
	}, func(passing string) bool { return strings.Contains(text, passing) })
}
