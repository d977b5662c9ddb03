package nodes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"orkas/events"
	"orkas/projections"
)

const (
	// lostID starts the id of the failure with which a relay gives a task back.
	lostID        = "node-lost."
	listedEffects = 10
	argumentBytes = 200
)

// effects is a fold of one task: its calls that may have changed something. A node runs
// a call only once the desktop's journal has it, so none can be missing.
type effects []effect

type effect struct {
	call     events.Call
	node     string
	approval events.Status
	// outcome is empty until it has a result.
	outcome events.Status
}

func (all *effects) apply(e *events.Event) {
	if e.Kind == events.ToolCall && e.Data.Writes {
		*all = append(*all, effect{call: events.Call{ID: e.Data.Call, Tool: e.Data.Tool, Arguments: e.Data.Arguments}, node: e.Data.Node})
	} else if e.Kind == events.Failure && strings.HasPrefix(e.ID, lostID) {
		*all = nil // whoever has it tried again has been told of them
	}
	i := len(*all) - 1 // such calls run one at a time
	if i < 0 || (*all)[i].call.ID != e.Data.Call {
		return
	}
	switch last := &(*all)[i]; {
	case e.Kind == events.ApprovalRequest && last.approval == "" && !projections.AskedAfterwards(e.Data.Concerns):
		last.approval = events.Pending
	case last.approval == events.Pending && (e.Kind == events.ToolResult || e.Kind == events.Approval && e.Data.Status == events.Denied):
		*all = slices.Delete(*all, i, i+1)
	case last.approval == events.Pending && e.Kind == events.Approval:
		last.approval = e.Data.Status
	case e.Kind == events.ToolResult:
		last.outcome = e.Data.Status
	}
}

// node is where the task must go on, since its changes or its request for approval are there. It is empty if any will do.
func (all effects) node() string {
	if len(all) == 0 {
		return ""
	}
	return all[len(all)-1].node
}

// held returns the call that waits for approval, and so has done nothing yet.
func (all effects) held() *events.Call {
	if n := len(all); n > 0 && all[n-1].approval == events.Pending {
		return &all[n-1].call
	}
	return nil
}

// had leaves out the call that is held.
func (all effects) had() effects {
	if all.held() != nil {
		return all[:len(all)-1]
	}
	return all
}

// explain adds the facts to the reason why a task was given back.
func (all effects) explain(reason string) string {
	had := all.had()
	if len(had) == 0 {
		return reason + "; the task had changed nothing"
	}
	var calls []string
	if earlier := len(had) - listedEffects; earlier > 0 {
		calls, had = []string{fmt.Sprint(earlier, " earlier calls")}, had[earlier:]
	}
	for _, e := range had {
		calls = append(calls, fmt.Sprintf("%s %s (%s)", e.call.Tool, events.Headline(e.call.Arguments, argumentBytes), cmp.Or(e.outcome, "outcome unknown")))
	}
	return fmt.Sprintf("%s. The task was given to no other node, since these calls may have changed things on %s: %s", reason, all.node(), strings.Join(calls, "; "))
}
