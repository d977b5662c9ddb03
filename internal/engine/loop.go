// Package engine is the tool-calling loop that every agent runs. The loop is a
// pure state machine: it is told what has happened and says what comes next, so
// that replaying an agent's past puts it exactly where it was.
package engine

import (
	"slices"

	"orkas/events"
	"orkas/providers"
)

// Loop is one agent's context and place in its work.
type Loop struct {
	history []*providers.Message
	// unseen are incoming messages that no reply has taken into account yet.
	// They join the history where the model first saw them, not where they arrived.
	unseen []input
	// calls are those of the last reply, until every one has its result.
	calls []pendingCall
	// callIDs has the id of every call in the history.
	callIDs map[string]bool
	replies int
	steps   int
	due     bool
}

type input struct {
	seq     uint64
	message *providers.Message
}

type pendingCall struct {
	events.Call
	started bool
	result  *providers.Message
}

// New starts a loop with a system prompt.
func New(prompt string) *Loop {
	return &Loop{history: []*providers.Message{{Role: providers.System, Text: prompt}}, callIDs: map[string]bool{}}
}

// Recall adds an exchange from earlier work, ahead of any message that is heard.
func (l *Loop) Recall(request, answer string) {
	l.history = append(l.history,
		&providers.Message{Role: providers.User, Text: request}, &providers.Message{Role: providers.Assistant, Text: answer})
}

// Hear adds an incoming message, which the model sees at its next step.
func (l *Loop) Hear(seq uint64, text string) {
	l.Note(seq, text)
	l.due = true
}

// Note adds a remark for the model's next step, without calling for one.
func (l *Loop) Note(seq uint64, text string) {
	l.unseen = append(l.unseen, input{seq, &providers.Message{Role: providers.User, Text: text}})
}

// Withdraw drops the messages up to seen that no reply has taken into account.
func (l *Loop) Withdraw(seen uint64) {
	l.unseen = slices.DeleteFunc(l.unseen, func(in input) bool { return in.seq <= seen })
}

// Replied records a reply that the model wrote having heard messages up to seen.
func (l *Loop) Replied(seen uint64, text string, calls []events.Call) {
	for len(l.unseen) > 0 && l.unseen[0].seq <= seen {
		l.history, l.unseen = append(l.history, l.unseen[0].message), l.unseen[1:]
	}
	l.history = append(l.history, &providers.Message{Role: providers.Assistant, Text: text, Calls: calls})
	l.calls = pending(calls)
	for _, call := range calls {
		l.callIDs[call.ID] = true
	}
	l.replies++
	l.steps++
	l.due = len(calls) > 0 || len(l.unseen) > 0
}

// Started records that a call has been handed over to be run.
func (l *Loop) Started(id string) {
	if call := l.call(id); call != nil {
		call.started = true
	}
}

// Finished records a call's result. The results of a reply join the history
// together, in the order of the calls.
func (l *Loop) Finished(id, result string) {
	call := l.call(id)
	if call == nil {
		return
	}
	call.result = &providers.Message{Role: providers.Tool, Text: result, CallID: id}
	if slices.ContainsFunc(l.calls, func(c pendingCall) bool { return c.result == nil }) {
		return
	}
	for _, c := range l.calls {
		l.history = append(l.history, c.result)
	}
	l.calls = nil
}

// Rest ends the present piece of work: nothing is due until the next message.
func (l *Loop) Rest() { l.due, l.steps = false, 0 }

// Replies is how many replies the model has given, and so names the next one.
func (l *Loop) Replies() int { return l.replies }

// Due reports whether the model should be asked now.
func (l *Loop) Due() bool { return l.due && len(l.calls) == 0 }

// Ready returns the calls that should be started now.
func (l *Loop) Ready(concurrent Concurrency) []events.Call {
	if !l.due {
		return nil
	}
	return ready(l.calls, concurrent)
}

func (l *Loop) call(id string) *pendingCall {
	if i := slices.IndexFunc(l.calls, func(c pendingCall) bool { return c.ID == id }); i >= 0 {
		return &l.calls[i]
	}
	return nil
}
