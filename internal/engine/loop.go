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
	tools   []providers.ToolSpec
	history history
	// unseen are incoming messages that no reply has taken into account yet.
	// They join the history where the model first saw them, not where they arrived.
	unseen []entry
	// calls are those of the last reply, until every one has its result.
	calls []pendingCall
	// callIDs has the id of every call that was ever made.
	callIDs map[string]bool
	// whole has the results that the history holds only in part, by call.
	whole  map[string]string
	streak streak
	// window is that of the model which last answered.
	window int

	// outputs counts replies and summaries. work counts pieces of work, and steps the replies in this one.
	outputs, work, steps int
	// summaries is how many there have been since the last reply.
	summaries   int
	due, rested bool
	// woken is set from Wake until the next reply.
	woken bool
}

// New starts a loop with a system prompt and the tools to offer.
func New(prompt string, tools []providers.ToolSpec) *Loop {
	l := &Loop{tools: tools, callIDs: map[string]bool{}, whole: map[string]string{}, work: 1}
	for _, tool := range tools {
		l.history.overhead += tool.Tokens()
	}
	l.history.add(newEntry(0, providers.Message{Role: providers.System, Text: prompt}))
	return l
}

// Recall adds an exchange from earlier work, ahead of any message that is heard.
func (l *Loop) Recall(request, answer string) {
	l.history.add(newEntry(0, providers.Message{Role: providers.User, Text: request}))
	l.history.add(newEntry(0, providers.Message{Role: providers.Assistant, Text: answer}))
}

// Hear adds a request, which the model sees at its next step and keeps for as long as it works on it.
func (l *Loop) Hear(seq uint64, text string) {
	if l.rested {
		l.work, l.rested = l.work+1, false
	}
	l.Note(seq, text)
	l.unseen[len(l.unseen)-1].work = l.work
	l.due, l.streak = true, streak{}
}

// Note adds a remark for the model's next step, without calling for one.
func (l *Loop) Note(seq uint64, text string) {
	l.unseen = append(l.unseen, newEntry(seq, providers.Message{Role: providers.User, Text: text}))
}

// Withdraw drops the messages up to seen that no reply has taken into account.
func (l *Loop) Withdraw(seen uint64) {
	l.unseen = slices.DeleteFunc(l.unseen, func(in entry) bool { return in.seq <= seen })
}

// Replied records the reply that event seq holds.
func (l *Loop) Replied(seq uint64, reply events.Data, manner Manners) {
	for len(l.unseen) > 0 && l.unseen[0].seq <= reply.Seen {
		l.unseen[0].seq = seq
		l.history.add(l.unseen[0])
		l.unseen = l.unseen[1:]
	}
	l.history.calibrate(reply.Context)
	l.history.add(newEntry(seq, providers.Message{Role: providers.Assistant, Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning}))
	l.calls, l.streak = l.streak.pending(reply.Calls, manner)
	for _, call := range reply.Calls {
		l.callIDs[call.ID] = true
	}
	l.outputs, l.steps, l.summaries, l.window = l.outputs+1, l.steps+1, 0, reply.Window
	l.due, l.woken = len(reply.Calls) > 0 || l.asked(), false
}

// Summarised replaces the exchanges that a summary stands for.
func (l *Loop) Summarised(summary events.Data) {
	l.history.replace(summary, l.work)
	l.outputs, l.summaries = l.outputs+1, l.summaries+1
}

// Started records that a call has been handed over to be run.
func (l *Loop) Started(id string) {
	if call := l.call(id); call != nil {
		call.started = true
	}
}

// Finished records a call's result. The results of a reply join the history
// together, in the order of the calls.
func (l *Loop) Finished(id, text string, images []events.Image) {
	call := l.call(id)
	if call == nil {
		return
	}
	call.result = &providers.Message{Role: providers.Tool, Text: text, Images: images, CallID: id}
	if !slices.ContainsFunc(l.calls, func(c pendingCall) bool { return c.result == nil }) {
		l.commitResults()
	}
}

// Rest ends the present piece of work: nothing is due until the next message.
func (l *Loop) Rest() { l.due, l.rested, l.steps, l.summaries, l.streak = false, true, 0, 0, streak{} }

// Sleep has the results that are coming call for no reply, unless there is a request or a cue to answer.
func (l *Loop) Sleep() { l.due = l.asked() || l.woken }

// Wake has the model go on from where it was.
func (l *Loop) Wake() { l.due, l.woken, l.rested = true, true, false }

func (l *Loop) asked() bool {
	return slices.ContainsFunc(l.unseen, func(in entry) bool { return in.work != 0 })
}

// Outputs is how many replies and summaries the model has given, and so names the next one.
func (l *Loop) Outputs() int { return l.outputs }

// Due reports whether the model should be asked now.
func (l *Loop) Due() bool { return l.due && len(l.calls) == 0 }

func (l *Loop) call(id string) *pendingCall {
	if i := slices.IndexFunc(l.calls, func(c pendingCall) bool { return c.ID == id }); i >= 0 {
		return &l.calls[i]
	}
	return nil
}
