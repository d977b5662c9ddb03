package engine

import (
	"fmt"
	"strings"

	"orkas/events"
	"orkas/providers"
)

// The longest call id and tool name that Chat Completions accepts.
const (
	maxCallID   = 40
	maxToolName = 64
)

// Manner is how a tool's calls get on with their neighbours.
type Manner int

// Calls that read or delegate run side by side. One that writes waits for those before it and holds back those after it.
const (
	Reads Manner = iota
	Writes
	Delegates
)

// Manners gives the manner of each tool.
type Manners func(tool string) Manner

type pendingCall struct {
	events.Call
	alone   bool
	repeats int
	started bool
	result  *providers.Message
}

// First returns the calls of a reply, not yet recorded, that can start at once.
func (l *Loop) First(calls []events.Call, manner Manners) []events.Call {
	pending, _ := l.streak.pending(calls, manner)
	return ready(pending)
}

// Ready returns the calls that should be started now.
func (l *Loop) Ready() []events.Call {
	if !l.due {
		return nil
	}
	return ready(l.calls)
}

func ready(calls []pendingCall) (start []events.Call) {
	waiting := false
	for _, call := range calls {
		if call.result != nil {
			continue
		}
		if call.repeats >= stuckAt {
			break
		}
		if !call.started && (!call.alone || !waiting) {
			start = append(start, call.Call)
		}
		if call.alone {
			break
		}
		waiting = true
	}
	return start
}

// Adopt makes a reply's calls fit to be journaled and replayed: each gets an
// id that is unique in this context, the provider's own where that will do, a
// well-formed tool name, and {} for missing arguments.
func (l *Loop) Adopt(calls []events.Call) {
	taken := map[string]bool{}
	for i := range calls {
		call := &calls[i]
		for n := i; call.ID == "" || len(call.ID) > maxCallID || l.callIDs[call.ID] || taken[call.ID]; n++ {
			call.ID = fmt.Sprintf("call_%d_%d", l.outputs+1, n+1)
		}
		taken[call.ID] = true
		call.Tool = wellFormed(call.Tool)
		if arguments := strings.TrimSpace(call.Arguments); arguments == "" || arguments == "null" {
			call.Arguments = "{}"
		}
	}
}

func wellFormed(name string) string {
	name = providers.Plain(name, '_')
	if name == "" {
		return "unnamed"
	}
	return name[:min(len(name), maxToolName)]
}
