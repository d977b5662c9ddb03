package acp

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/goccy/go-json"

	"orkas/events"
	"orkas/internal/markup"
	"orkas/projections"
)

const (
	subjectBytes = 160
	resultBytes  = 16 << 10
)

func callID(task int, call string) sdk.ToolCallId { return sdk.ToolCallId(fmt.Sprint(task, ".", call)) }

func callTitle(who, tool, subject string) string {
	title := strings.TrimSpace(tool + " " + events.Headline(subject, subjectBytes))
	if who == events.Commander {
		return title
	}
	return who + ": " + title
}

func kindOf(tool string) sdk.ToolKind {
	switch tool {
	case "read_file", "stat_file":
		return sdk.ToolKindRead
	case "write_file", "edit_file":
		return sdk.ToolKindEdit
	case "search_files", "grep_files":
		return sdk.ToolKindSearch
	case "bash", "jobs":
		return sdk.ToolKindExecute
	case "web_fetch", "web_search":
		return sdk.ToolKindFetch
	}
	return sdk.ToolKindOther
}

func textContent(text string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(text))}
}

func (v *view) startCall(e *events.Event) {
	var args struct {
		Path, Content string
		Offset        int64
		Old           string `json:"old_string"`
		New           string `json:"new_string"`
	}
	entry, _ := projections.Transcribe(e)
	id := callID(e.Task, e.Data.Call)
	update := sdk.StartToolCall(id, callTitle(entry.Who, entry.Tool, entry.Text), sdk.WithStartKind(kindOf(entry.Tool)), sdk.WithStartStatus(sdk.ToolCallStatusInProgress))
	call := update.ToolCall
	if json.Unmarshal([]byte(e.Data.Arguments), &args) == nil && args.Path != "" {
		if !filepath.IsAbs(args.Path) {
			args.Path = filepath.Join(v.state.Floor.Workspace, args.Path)
		}
		if call.Locations = []sdk.ToolCallLocation{{Path: args.Path}}; args.Offset > 0 {
			call.Locations[0].Line = &args.Offset
		}
		switch entry.Tool {
		case "edit_file":
			call.Content = []sdk.ToolCallContent{sdk.ToolDiffContent(args.Path, args.New, args.Old)}
		case "write_file":
			call.Content = []sdk.ToolCallContent{sdk.ToolDiffContent(args.Path, args.Content)}
		}
	}
	v.diffs[id] = call.Content
	v.send(update)
}

// settleCall takes a call out of the pending state in which a permission request put it, whoever has answered.
func (v *view) settleCall(e *events.Event) {
	id, status := callID(e.Task, e.Data.Call), sdk.ToolCallStatusInProgress
	if _, open := v.diffs[id]; e.Data.Status == events.Denied {
		status = sdk.ToolCallStatusFailed
	} else if !open { // a change that was found as the turn closed
		status = sdk.ToolCallStatusCompleted
	}
	v.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status)))
}

func (v *view) endCall(e *events.Event) {
	id, status := callID(e.Task, e.Data.Call), sdk.ToolCallStatusCompleted
	content, open := v.diffs[id]
	if !open {
		return
	}
	if delete(v.diffs, id); e.Data.Status == events.Failed {
		status, content = sdk.ToolCallStatusFailed, nil
	}
	if content == nil {
		content = textContent(markup.Code(events.Clip(e.Data.Text, resultBytes)))
	}
	v.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content)))
}

// showNotice uses a tool call, since text would land in the middle of the reply that is being tried again.
func (v *view) showNotice(e *events.Event) {
	entry, _ := projections.Transcribe(e)
	v.send(sdk.StartToolCall(sdk.ToolCallId(fmt.Sprint("notice.", e.Seq)), entry.Text, sdk.WithStartKind(sdk.ToolKindOther), sdk.WithStartStatus(sdk.ToolCallStatusCompleted)))
}

// moveCard shows a worker's task as a tool call, which holds its brief and then its latest words.
func (v *view) moveCard(e *events.Event) {
	task := v.state.Ledger.Task(e.Task)
	card, open := v.cards[e.Task]
	switch {
	case task == nil || task.Facing || task.Assignee == events.Commander:
	case e.Kind == events.TaskStarted && !open:
		v.cards[e.Task] = sdk.ToolCallId(fmt.Sprint("task.", e.Seq))
		v.send(sdk.StartToolCall(v.cards[e.Task], taskTitle(task),
			sdk.WithStartKind(sdk.ToolKindThink), sdk.WithStartStatus(sdk.ToolCallStatusInProgress), sdk.WithStartContent(textContent(task.Brief))))
	case e.Kind == events.TaskEnded && open:
		update := sdk.UpdateToolCall(card, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted))
		if delete(v.cards, e.Task); task.Status != events.Done {
			update = sdk.UpdateToolCall(card, sdk.WithUpdateStatus(sdk.ToolCallStatusFailed), sdk.WithUpdateContent(textContent(e.Data.Text)))
		}
		v.send(update)
	}
}

func taskTitle(task *projections.Task) string {
	return projections.Label(task.Assignee, task.Index) + ": " + task.Title
}

// showPlan sends the tasks that this turn has made or worked on, and the steps of a plan that is still open.
func (v *view) showPlan() {
	ledger, entries := &v.state.Ledger, []sdk.PlanEntry{}
	open := ledger.PlanOpen()
	for i := range ledger.Tasks {
		task := &ledger.Tasks[i]
		if i < ledger.Earlier && task.Started < v.state.Floor.TurnSeq && (!open || !ledger.InPlan(task)) {
			continue
		}
		entry := sdk.PlanEntry{Content: taskTitle(task), Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatusPending}
		switch task.Status {
		case events.InProgress, events.Blocked:
			entry.Status = sdk.PlanEntryStatusInProgress
		case events.Done:
			entry.Status = sdk.PlanEntryStatusCompleted
		case events.Failed, events.Skipped: // the protocol has no such status
			entry.Content += fmt.Sprintf(" (%s: %s)", task.Status, cmp.Or(task.Reason, "no reason given"))
		}
		entries = append(entries, entry)
	}
	if !reflect.DeepEqual(entries, v.plan) {
		v.plan = entries
		v.send(sdk.UpdatePlan(entries...))
	}
}
