package projections

import (
	"cmp"

	"orkas/events"
)

// Floor is who the user is talking to, and how the latest turn stands.
type Floor struct {
	// Holder receives the user's next message. HolderTask is its task, and 0 for the commander.
	Holder     string
	HolderTask int

	Workspace string
	Model     string
	Turn      int
	// TurnSeq is the event that started the turn, and RunSeq the one that last set it running.
	TurnSeq, RunSeq uint64
	Unfinished      bool
	// Request is the start of what the user has asked of the commander in this turn.
	Request     string
	Attachments []string
	// Scheduled is set while the last word to the team was a schedule's prompt, and not the user's own.
	Scheduled bool

	// Awake is set while the commander has something to answer. LastInput is the
	// newest message to it, and Seen the newest that a reply has taken into account.
	Awake           bool
	LastInput, Seen uint64
	// cued is set while a cue that came as a result is unread.
	cued bool
	// Remark is the first message from the user that the commander has not answered since its own step was cued.
	Remark uint64

	// Closing is how the turn will end, once its changes to files are recorded. Wrote is set if it may have made any.
	Closing *events.Data
	Wrote   bool
	// Waiting is set while the turn is put aside until the user answers.
	Waiting bool
	// Interruption is why the turn was put aside, when that was journaled; a crash leaves no note.
	Interruption string
	Parked       bool
	// Crashes counts the times that the turn was resumed without such a note.
	Crashes int

	Budget *events.Budget
	Usage  *events.Usage
	// Spent is set once the budget is, and Stalled when that keeps the commander from its next step.
	Spent, Stalled bool
}

const requestBytes = 16 << 10

// Apply folds in the next event.
func (f *Floor) Apply(e *events.Event) {
	f.Usage = f.Usage.Plus(e.Data.Usage)
	f.followCommander(e)
	switch e.Kind {
	case events.TurnStarted:
		*f = Floor{
			Holder: cmp.Or(f.Holder, events.Commander), HolderTask: f.HolderTask, Workspace: e.Data.Workspace, Model: e.Data.Model,
			Turn: e.Turn, TurnSeq: e.Seq, RunSeq: e.Seq, Unfinished: true, Budget: e.Data.Budget,
		}
	case events.FloorMoved:
		f.Holder, f.HolderTask = cmp.Or(e.Recipient(), events.Commander), e.Task
	case events.Message:
		if f.Attachments = append(f.Attachments, e.Data.Attachments...); e.From == events.User {
			f.Scheduled = e.Data.Automatic
		}
	case events.ToolCall:
		f.Wrote = f.Wrote || e.Data.Writes
	case events.BudgetSpent:
		f.Spent = true
	case events.Notice:
		f.Stalled = f.Stalled || e.Data.Status == events.Spent && e.Task == 0
	case events.TurnWaiting:
		f.Waiting = true
	case events.Stop: // a copy of the conversation may end here
		f.Waiting = f.Waiting && e.Task != 0
	case events.TurnInterrupted:
		f.Interruption, f.Parked = e.Data.Text, e.Data.Status == events.Parked
	case events.TurnResumed:
		if f.Parked {
			f.Crashes = 0
		} else if f.Interruption == "" && !f.Waiting {
			f.Crashes++
		}
		f.RunSeq, f.Model, f.Workspace, f.Budget = e.Seq, e.Data.Model, cmp.Or(e.Data.Workspace, f.Workspace), e.Data.Budget
		f.Interruption, f.Parked, f.Waiting, f.Spent, f.Stalled = "", false, false, false, false
	case events.TurnClosing:
		f.Closing = &events.Data{Status: e.Data.Status, Text: e.Data.Text}
	case events.TurnEnded:
		f.Unfinished, f.Closing, f.Awake, f.Interruption, f.Parked, f.Waiting = false, nil, false, "", false, false
	}
}

// followCommander mirrors when the commander's own loop has a step due.
func (f *Floor) followCommander(e *events.Event) {
	if e.From == events.Commander && e.Task == 0 && (e.Kind == events.ModelReply || e.Kind.Spoken()) {
		f.Seen, f.cued = max(f.Seen, e.Data.Seen), false
	}
	if f.Remark <= f.Seen && (e.Data.Cue == events.CueStep || e.Kind == events.Message && e.From == events.Commander && e.Task == 0) {
		f.Remark = 0
	}
	switch {
	case IsInput(e):
		if f.Awake, f.LastInput = true, e.Seq; e.From == events.User {
			f.Remark, f.Request = cmp.Or(f.Remark, e.Seq), events.Clip(joinLines(f.Request, e.Data.Text), requestBytes)
		}
	case e.Data.Cue != "" && e.Kind == events.ToolResult:
		f.Awake, f.cued = true, true
	case e.Kind == events.Plan, EndsCommandersPart(e), e.Kind.Spoken() && e.From == events.Commander && e.Task == 0:
		f.Awake = f.LastInput > f.Seen || f.cued
	}
}

func joinLines(text, more string) string {
	if text == "" {
		return more
	}
	return text + "\n" + more
}

// IsInput reports whether e is a message that the commander has to answer.
func IsInput(e *events.Event) bool {
	return e.Kind.Spoken() && e.Task == 0 && e.Data.Call == "" && e.Recipient() == events.Commander
}

// EndsCommandersPart reports whether e answers one of its calls without calling
// for a reply: an agent has answered the user, or a plan waits for a later turn.
func EndsCommandersPart(e *events.Event) bool {
	return IsReport(e) && e.Data.Call != "" && e.Recipient() == events.User || e.Kind == events.ToolResult && e.Data.Status == events.Pending
}

// RunningSince reports whether the turn was set running after event seq and still is.
func (f *Floor) RunningSince(seq uint64) bool {
	return f.Unfinished && f.Interruption == "" && !f.Waiting && f.RunSeq > seq
}
