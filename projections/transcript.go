package projections

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"orkas/events"
)

// Role is the part that an entry plays in the transcript.
type Role int

// The roles of an entry.
const (
	// Speech is something that a participant said.
	Speech Role = iota
	// Action is a tool call, with what it acts on as the text.
	Action
	// Outcome is a tool call's result.
	Outcome
	// Summary is what stands for an agent's earlier context.
	Summary
	// Notice is the runtime's word on a turn or a task.
	Notice
)

// Entry is one item of the chat as a person reads it.
type Entry struct {
	Seq  uint64
	Time time.Time
	Role Role
	// Who spoke or acted, and to Whom if it was said to someone. A worker is
	// named with its task, because one agent can hold several.
	Who, Whom string
	Tool      string
	Text      string
	// Thought is the readable part of the reasoning behind it.
	Thought string
	Failed  bool
	// Backstage entries have no bubble in the chat: asides, approvals that were given before, and all that an anonymous worker does.
	Backstage bool
}

// Transcribe returns the transcript's entry for an unsealed event, if it has one.
func Transcribe(e *events.Event) (entry Entry, ok bool) {
	entry = Entry{
		Seq: e.Seq, Time: e.Time, Who: Label(e.From, e.Task), Tool: e.Data.Tool, Text: e.Data.Text,
		Backstage: e.Kind == events.Aside || e.Data.Cue != "" || e.Data.Covered || e.Kind.ToolTraffic() && InSlice(events.Anonymous, e),
	}
	if e.Data.Reasoning != nil {
		entry.Thought = e.Data.Reasoning.Text
	}
	switch e.Kind {
	case events.Message, events.Aside, events.Question:
		entry.Whom = Label(e.Recipient(), e.Task)
		for _, path := range e.Data.Attachments {
			entry.Text += "\n(attached: " + path + ")"
		}
	case events.ModelReply:
	case events.Summary:
		entry.Role = Summary
	case events.ToolCall:
		entry.Role, entry.Text = Action, cmp.Or(e.Data.Text, subjectOf(e.Data.Arguments))
		return entry, true
	case events.ToolResult:
		entry.Role, entry.Who, entry.Failed = Outcome, Label(e.Recipient(), e.Task), e.Data.Status == events.Failed
		return entry, true
	default:
		entry.Role = Notice
		entry.Text, entry.Failed = noticeOf(e)
	}
	return entry, entry.Text+entry.Thought != ""
}

// Label names a participant as the transcript does.
func Label(name string, task int) string {
	if task == 0 || name == events.Commander || name == events.User {
		return name
	}
	return fmt.Sprintf("%s#%d", strings.TrimPrefix(name, "_"), task)
}

func noticeOf(e *events.Event) (text string, failed bool) {
	switch data := &e.Data; e.Kind {
	case events.TurnStarted:
		return fmt.Sprintf("turn %d in %s, with %s", e.Turn, data.Workspace, data.Model), false
	case events.TurnResumed:
		return fmt.Sprintf("turn %d resumed", e.Turn), false
	case events.TurnWaiting:
		return fmt.Sprintf("turn %d waits for the user", e.Turn), false
	case events.TurnInterrupted:
		return fmt.Sprintf("turn %d interrupted: %s", e.Turn, data.Text), true
	case events.TurnEnded:
		if data.Status != events.Done {
			return fmt.Sprintf("turn %d %s: %s", e.Turn, data.Status, data.Text), true
		}
	case events.TaskEnded, events.TaskPaused:
		if data.Status != events.Done && data.Text != "" {
			return fmt.Sprintf("%s %s: %s", Label(e.Recipient(), e.Task), data.Status, data.Text), true
		}
	case events.FloorMoved:
		return e.Recipient() + " has the floor", false
	case events.Retry:
		return fmt.Sprintf("the user retries task %d", e.Task), false
	case events.Notice:
		return Label(e.From, e.Task) + ": " + data.Text, false
	case events.Plan:
		return describePlan(data.Steps), false
	case events.Changes:
		return describeChanges(data), false
	case events.ApprovalRequest:
		return fmt.Sprintf("%s needs approval for %s (%s): %s", Label(AskOf(e).From, e.Task), data.Tool, Reasons(data.Concerns), data.Text), false
	case events.Approval:
		return fmt.Sprintf("%s: %s", strings.ReplaceAll(string(data.Status), "_", " "), cmp.Or(data.Text, "the user said so")), data.Status == events.Denied
	}
	return "", false
}

// Reasons says why a call needs approval.
func Reasons(concerns []events.Concern) string {
	reasons := make([]string, len(concerns))
	for i, concern := range concerns {
		reasons[i] = concern.Reason
	}
	return strings.Join(reasons, "; ")
}

func describePlan(steps []events.Step) string {
	parts := make([]string, len(steps))
	for i, step := range steps {
		parts[i] = fmt.Sprintf("%d. %s (%s)", i+1, step.Title, step.Assignee)
	}
	return "plan: " + strings.Join(parts, " ")
}

func describeChanges(data *events.Data) string {
	var parts []string
	for _, file := range data.Files {
		if parts = append(parts, file.Path+" "+file.Change); file.Doubtful {
			parts[len(parts)-1] += " (perhaps not by this turn)"
		}
	}
	if data.Text != "" {
		parts = append(parts, data.Text)
	}
	return "files: " + strings.Join(parts, ", ")
}

// subjectOf picks out of a call's arguments what a reader wants to know.
func subjectOf(arguments string) string {
	var known struct{ Command, Pattern, Path, URL, Query, Name string }
	if json.Unmarshal([]byte(arguments), &known) != nil {
		return arguments
	}
	return cmp.Or(strings.TrimSpace(known.Command+known.Pattern+known.URL+known.Query+known.Name+" "+known.Path), arguments)
}
