package agent

import (
	"fmt"
	"strings"

	"orkas/events"
	"orkas/internal/seat"
)

func startID(s *seat.Seat, call events.Call) string {
	return fmt.Sprintf("start.%d.%s", s.Task, call.ID)
}

// concurrent is false only for the tools that change the workspace.
func (a *Agent) concurrent(name string) bool {
	tool := a.brief.Tools.Find(name)
	return tool == nil || tool.ReadOnly
}

// start drafts the event that starts a call, or the result of one that cannot start.
func (a *Agent) start(s *seat.Seat, call events.Call) events.Event {
	draft, err := a.route(call)
	if err != nil {
		draft = events.Event{Kind: events.ToolResult, To: []string{s.Name}, Data: events.FailedResult(call, err.Error())}
	}
	draft.ID = startID(s, call)
	return draft
}

func (a *Agent) route(call events.Call) (events.Event, error) {
	if a.brief.Tools.Find(call.Tool) != nil {
		data := events.Data{Call: call.ID, Tool: call.Tool, Arguments: call.Arguments}
		return events.Event{Kind: events.ToolCall, To: []string{events.Tools}, Data: data}, nil
	}
	for _, tool := range a.chatTools {
		if tool.Name == call.Tool {
			return tool.Draft(call)
		}
	}
	if len(a.specs) == 0 {
		return events.Event{}, fmt.Errorf("you have no tools, so %s cannot be called: answer in text", call.Tool)
	}
	names := make([]string, len(a.specs))
	for i, spec := range a.specs {
		names[i] = spec.Name
	}
	return events.Event{}, fmt.Errorf("you have no tool named %s. Use one of: %s", call.Tool, strings.Join(names, ", "))
}
