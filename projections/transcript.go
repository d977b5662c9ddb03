package projections

import (
	"fmt"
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
}

// Transcribe returns the transcript's entry for an unsealed event, if it has one.
func Transcribe(e *events.Event) (entry Entry, ok bool) {
	entry = Entry{Seq: e.Seq, Time: e.Time, Who: Label(e.From, e.Task), Tool: e.Data.Tool, Text: e.Data.Text}
	if e.Data.Reasoning != nil {
		entry.Thought = e.Data.Reasoning.Text
	}
	switch e.Kind {
	case events.Message:
		entry.Whom = Label(e.Recipient(), e.Task)
	case events.ModelReply:
	case events.Summary:
		entry.Role = Summary
	case events.ToolCall:
		entry.Role, entry.Text = Action, subjectOf(e.Data.Arguments)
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
	if task == 0 || name == events.Commander {
		return name
	}
	return fmt.Sprintf("%s#%d", name, task)
}

func noticeOf(e *events.Event) (text string, failed bool) {
	switch {
	case e.Kind == events.TurnStarted:
		return fmt.Sprintf("turn %d in %s, with %s", e.Turn, e.Data.Workspace, e.Data.Model), false
	case e.Kind == events.Notice:
		return Label(e.From, e.Task) + ": " + e.Data.Text, false
	case e.Kind == events.TurnResumed:
		return fmt.Sprintf("turn %d resumed", e.Turn), false
	case e.Kind == events.TurnInterrupted:
		return fmt.Sprintf("turn %d interrupted: %s", e.Turn, e.Data.Text), true
	case e.Kind == events.TurnEnded && e.Data.Status != events.Done:
		return fmt.Sprintf("turn %d %s: %s", e.Turn, e.Data.Status, e.Data.Text), true
	case e.Kind == events.TaskEnded && e.Data.Status != events.Done:
		return fmt.Sprintf("%s %s: %s", Label(e.Recipient(), e.Task), e.Data.Status, e.Data.Text), true
	}
	return "", false
}

// subjectOf picks out of a call's arguments what a reader wants to know.
func subjectOf(arguments string) string {
	var known struct {
		Command string `json:"command"`
		Path    string `json:"path"`
	}
	if json.Unmarshal([]byte(arguments), &known) != nil || known.Command+known.Path == "" {
		return arguments
	}
	return known.Command + known.Path
}
