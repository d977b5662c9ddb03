package events

// Kind says what happened.
type Kind string

// The kinds of event.
const (
	TurnStarted     Kind = "turn_started"
	TurnInterrupted Kind = "turn_interrupted"
	TurnResumed     Kind = "turn_resumed"
	TurnEnded       Kind = "turn_ended"
	Message         Kind = "message"
	ModelReply      Kind = "model_reply"
	ToolCall        Kind = "tool_call"
	ToolResult      Kind = "tool_result"
	TaskStarted     Kind = "task_started"
	TaskEnded       Kind = "task_ended"
	Summary         Kind = "summary"
	Notice          Kind = "notice"
	Failure         Kind = "failure"
	Stop            Kind = "stop"
	Delta           Kind = "delta"
	Thought         Kind = "thought"
	Fault           Kind = "fault"
)

// durable classifies every kind: journaled, or only passing by on the live subject.
var durable = map[Kind]bool{
	TurnStarted:     true,
	TurnInterrupted: true,
	TurnResumed:     true,
	TurnEnded:       true,
	Message:         true,
	ModelReply:      true,
	ToolCall:        true,
	ToolResult:      true,
	TaskStarted:     true,
	TaskEnded:       true,
	Summary:         true,
	Notice:          true,
	Failure:         true,
	Stop:            true,
	Delta:           false,
	Thought:         false,
	Fault:           false,
}

// Durable reports whether events of this kind go into the journal.
func (k Kind) Durable() bool { return durable[k] }

// ToolTraffic reports whether events of this kind are an agent's own work with its tools.
func (k Kind) ToolTraffic() bool {
	return k == ModelReply || k == ToolCall || k == ToolResult || k == Summary
}

// Status is where a task or a turn stands.
type Status string

// Tasks are Pending, InProgress, Done, Failed or Skipped. Turns end Done,
// Failed or Stopped, and are Parked after too many crashes. A failure is
// Rejected when the provider objected to what the request held.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Done       Status = "done"
	Failed     Status = "failed"
	Skipped    Status = "skipped"
	Stopped    Status = "stopped"
	Parked     Status = "parked"
	Rejected   Status = "rejected"
)
