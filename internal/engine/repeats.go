package engine

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"orkas/events"
)

// The same call back to back gets a nudge the nudgeAt-th time, and is not run the stuckAt-th.
const (
	nudgeAt = 3
	stuckAt = 5
)

// streak is the latest call, and how often in a row it has been made.
type streak struct {
	call  events.Call
	count int
}

// pending numbers a reply's calls by how often they repeat, and returns the streak after them.
func (s streak) pending(calls []events.Call, manner Manners) ([]pendingCall, streak) {
	list := make([]pendingCall, len(calls))
	for i, call := range calls {
		how := manner(call.Tool)
		if call.Tool != s.call.Tool || !sameArguments(call.Arguments, s.call.Arguments) {
			s = streak{call, 1}
		} else if i == 0 || how != Delegates { // one task for several workers at once is no loop
			s.count++
		}
		list[i] = pendingCall{Call: call, alone: how == Writes, repeats: s.count}
	}
	return list, s
}

// sameArguments ignores spacing and the order of names.
func sameArguments(a, b string) bool {
	decode := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.UseNumber(); decoder.Decode(&value) != nil {
			return text
		}
		return value
	}
	return a == b || reflect.DeepEqual(decode(a), decode(b))
}

// Stuck returns an error once the next call to run is one repeat too many.
func (l *Loop) Stuck() error {
	for _, call := range l.calls {
		if l.due && call.repeats >= stuckAt {
			return fmt.Errorf("stuck in a loop: the model made the same %s call %d times in a row. Say what to do differently", call.Tool, stuckAt)
		} else if call.result == nil {
			break
		}
	}
	return nil
}
