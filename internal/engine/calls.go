package engine

import (
	"fmt"
	"strings"

	"orkas/events"
)

// The longest call id and tool name that Chat Completions accepts.
const (
	maxCallID   = 40
	maxToolName = 64
)

// Concurrency reports whether calls of a tool may run beside their neighbours.
// Any other call waits for those before it and holds back those after it.
type Concurrency func(tool string) bool

// First returns the calls of a new reply that can start at once.
func First(calls []events.Call, concurrent Concurrency) []events.Call {
	return ready(pending(calls), concurrent)
}

func pending(calls []events.Call) []pendingCall {
	list := make([]pendingCall, len(calls))
	for i, call := range calls {
		list[i].Call = call
	}
	return list
}

func ready(calls []pendingCall, concurrent Concurrency) (start []events.Call) {
	waiting := false
	for _, call := range calls {
		if call.result != nil {
			continue
		}
		alone := !concurrent(call.Tool)
		if !call.started && (!alone || !waiting) {
			start = append(start, call.Call)
		}
		if alone {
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
			call.ID = fmt.Sprintf("call_%d_%d", l.replies+1, n+1)
		}
		taken[call.ID] = true
		call.Tool = wellFormed(call.Tool)
		if arguments := strings.TrimSpace(call.Arguments); arguments == "" || arguments == "null" {
			call.Arguments = "{}"
		}
	}
}

func wellFormed(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	if name == "" {
		return "unnamed"
	}
	return name[:min(len(name), maxToolName)]
}
