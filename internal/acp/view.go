package acp

import (
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"orkas/events"
	"orkas/internal/forms"
	"orkas/projections"
)

// view turns a conversation's events, unsealed and in order, into updates for the editor.
type view struct {
	send  func(sdk.SessionUpdate)
	state projections.State
	last  *events.Event
	voice voice
	// typed are the prompts that the editor has shown by itself.
	typed []string
	// replied is when each task's latest reply was committed, and missed marks the tasks whose next one was not heard from its start.
	replied map[int]time.Time
	missed  map[int]bool
	// diffs has an entry for each open tool call, and cards the tool call that stands for each task under way.
	diffs map[sdk.ToolCallId][]sdk.ToolCallContent
	cards map[int]sdk.ToolCallId
	plan  []sdk.PlanEntry
	// automatic is the latest request for approval that the floor answers itself.
	automatic uint64
}

func newView(send func(sdk.SessionUpdate)) *view {
	return &view{
		send: send, voice: voice{send: send}, replied: map[int]time.Time{}, missed: map[int]bool{},
		diffs: map[sdk.ToolCallId][]sdk.ToolCallContent{}, cards: map[int]sdk.ToolCallId{},
	}
}

// tuneIn notes that live events are heard from here on, which may be in the middle of replies.
func (v *view) tuneIn() {
	if v.state.Floor.RunningSince(0) {
		for _, task := range append([]int{0}, v.state.Ledger.Running...) {
			v.missed[task] = true
		}
	}
}

// facing reports whether a task's replies are for the user. Those of the others go on their cards.
func (v *view) facing(task int) bool {
	return task == 0 || v.state.Ledger.Task(task) != nil && v.state.Ledger.Task(task).Facing
}

// stream shows a live piece of a reply, if it is sure to follow the last. The rest comes with the committed reply.
func (v *view) stream(e *events.Event) {
	// The journal can overtake live events, and times are only to the millisecond.
	age := e.Time.Compare(v.replied[e.Task])
	if age < 0 || e.Kind != events.Delta && e.Kind != events.Thought {
		return
	}
	v.missed[e.Task] = v.missed[e.Task] || age == 0 || !v.facing(e.Task) || !v.state.Floor.Unfinished || !v.voice.stream(e)
}

func (v *view) show(e *events.Event) {
	title := v.state.Title
	v.last = e
	if v.state.Apply(e); v.state.Title != title {
		v.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(v.state.Title)}})
	}
	switch e.Kind {
	case events.Message, events.Aside, events.ModelReply:
		if e.From == events.User {
			v.showUser(e)
		} else if e.Data.Model != "" {
			v.showReply(e)
		}
	case events.Question:
		v.voice.say(questionText(projections.AskOf(e)))
	case events.ToolCall:
		v.startCall(e)
	case events.ToolResult:
		v.endCall(e)
	case events.ApprovalRequest:
		if e.Data.Automatic {
			v.automatic = e.Seq
		}
	case events.Approval:
		v.settleCall(e)
	case events.Notice:
		v.voice.restart(e.Task)
		v.showNotice(e)
	case events.TurnStarted, events.TurnResumed:
		v.voice.restart(v.voice.task)
		clear(v.missed)
	case events.Summary, events.Failure:
		v.endReply(e)
	case events.TaskStarted, events.TaskPaused, events.TaskEnded:
		v.endReply(e)
		v.moveCard(e)
		v.showPlan()
	case events.Plan:
		v.showPlan()
	case events.TurnEnded:
		v.voice.yield()
	}
}

func (v *view) showUser(e *events.Event) {
	if at := slices.Index(v.typed, e.Data.Text); at >= 0 {
		v.typed = slices.Delete(v.typed, at, at+1)
	} else if entry, ok := projections.Transcribe(e); ok {
		v.send(sdk.UpdateUserMessageText(entry.Text))
		v.voice.listen()
	}
}

func (v *view) showReply(e *events.Event) {
	if v.facing(e.Task) {
		v.voice.commit(e)
	} else if card, ok := v.cards[e.Task]; ok && e.Data.Text != "" {
		v.send(sdk.UpdateToolCall(card, sdk.WithUpdateContent(textContent(e.Data.Text))))
	}
	v.endReply(e)
	if e.Task != 0 || e.Data.Window == 0 || e.Data.Usage == nil {
		return
	}
	usage := &sdk.SessionUsageUpdate{Size: int64(e.Data.Window), Used: int64(e.Data.Context + e.Data.Usage.OutputTokens)}
	if cost := v.state.Usage.CostUSD; cost != nil {
		usage.Cost = &sdk.Cost{Amount: *cost, Currency: "USD"}
	}
	v.send(sdk.SessionUpdate{UsageUpdate: usage})
}

// endReply notes that whatever the task's agent was writing is over.
func (v *view) endReply(e *events.Event) {
	v.replied[e.Task] = e.Time
	if delete(v.missed, e.Task); v.voice.task == e.Task {
		v.voice.yield()
	}
}

func questionText(ask projections.Ask) string {
	text := fmt.Sprintf("**%s asks:** %s", projections.Label(ask.From, ask.Task), strings.TrimSpace(ask.Text))
	var pairs []string
	for _, field := range ask.Fields {
		text, pairs = text+"\n- "+forms.Describe(field), append(pairs, field.Name+"=…")
	}
	if len(pairs) > 1 {
		text += "\n\nAnswer like this: `" + strings.Join(pairs, ", ") + "`"
	}
	return text
}

func usageOf(total *events.Usage) *sdk.Usage {
	if total == nil {
		return nil
	}
	return &sdk.Usage{
		InputTokens: int64(total.InputTokens), OutputTokens: int64(total.OutputTokens), TotalTokens: int64(total.InputTokens + total.OutputTokens),
		CachedReadTokens: new(int64(total.CachedTokens)), CachedWriteTokens: new(int64(total.CacheWriteTokens)),
	}
}
