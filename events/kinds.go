package events

// Kind says what happened.
type Kind string

// The kinds of event.
const (
	TurnStarted     Kind = "turn_started"
	TurnInterrupted Kind = "turn_interrupted"
	TurnWaiting     Kind = "turn_waiting"
	TurnResumed     Kind = "turn_resumed"
	TurnClosing     Kind = "turn_closing"
	TurnEnded       Kind = "turn_ended"
	FloorMoved      Kind = "floor_moved"
	BudgetSpent     Kind = "budget_spent"
	Changes         Kind = "changes"

	Message    Kind = "message"
	Aside      Kind = "aside"
	ModelReply Kind = "model_reply"
	ToolCall   Kind = "tool_call"
	ToolResult Kind = "tool_result"
	Summary    Kind = "summary"
	Notice     Kind = "notice"
	Failure    Kind = "failure"

	Plan        Kind = "plan"
	TaskStarted Kind = "task_started"
	TaskPaused  Kind = "task_paused"
	TaskEnded   Kind = "task_ended"

	Question        Kind = "question"
	ApprovalRequest Kind = "approval_request"
	Approval        Kind = "approval"
	Stop            Kind = "stop"
	Retry           Kind = "retry"
	Renamed         Kind = "renamed"

	Delta   Kind = "delta"
	Thought Kind = "thought"
	Fault   Kind = "fault"
)

// durable classifies every kind: journaled, or only passing by on the live subject.
var durable = map[Kind]bool{
	TurnStarted: true, TurnInterrupted: true, TurnWaiting: true, TurnResumed: true, TurnClosing: true, TurnEnded: true,
	FloorMoved: true, BudgetSpent: true, Changes: true,
	Message: true, Aside: true, ModelReply: true, ToolCall: true, ToolResult: true, Summary: true, Notice: true, Failure: true,
	Plan: true, TaskStarted: true, TaskPaused: true, TaskEnded: true,
	Question: true, ApprovalRequest: true, Approval: true, Stop: true, Retry: true, Renamed: true,
	Delta: false, Thought: false, Fault: false,
}

// Durable reports whether events of this kind go into the journal.
func (k Kind) Durable() bool { return durable[k] }

// ToolTraffic reports whether events of this kind are an agent's own work with its tools.
func (k Kind) ToolTraffic() bool {
	return k == ModelReply || k == ToolCall || k == ToolResult || k == Summary
}

// Spoken reports whether this is a message, with or without a bubble in the chat.
func (k Kind) Spoken() bool { return k == Message || k == Aside }

// Status is where a task or a turn stands, or how something came out.
type Status string

// The statuses of a task. Turns and calls end Done or Failed too.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Blocked    Status = "blocked"
	Done       Status = "done"
	Failed     Status = "failed"
	Skipped    Status = "skipped"
)

// A turn ends Stopped by the user, and is Parked after too many crashes or when its budget is spent.
const (
	Stopped Status = "stopped"
	Parked  Status = "parked"
)

// A failure is Rejected when the provider objected to what the request held,
// Transient when it may pass, and Spent when the budget allows no more.
const (
	Rejected  Status = "rejected"
	Transient Status = "transient"
	Spent     Status = "spent"
)

// The answers to a request for approval.
const (
	AllowedOnce   Status = "allowed_once"
	AllowedForRun Status = "allowed_for_run"
	Denied        Status = "denied"
)

// Finished reports whether a task with this status is over.
func (s Status) Finished() bool { return s == Done || s == Failed || s == Skipped }

// Cue is why the floor wakes the commander.
type Cue string

// The cues.
const (
	// CueStep gives it a step of the plan that is its own.
	CueStep Cue = "step"
	// CueFailure asks it what to do about a step that failed.
	CueFailure Cue = "failure"
	// CueEnd has it answer, since the plan has ended.
	CueEnd Cue = "end"
	// CueNews is anything else that it should know of.
	CueNews Cue = "news"
)
