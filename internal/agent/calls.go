package agent

import (
	"fmt"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/engine"
	"orkas/internal/seat"
	"orkas/internal/tools"
)

func startID(s *seat.Seat, call events.Call) string {
	return fmt.Sprintf("start.%d.%s.%s", s.Task, s.Name, call.ID)
}

func (a *Agent) manner(name string) engine.Manner {
	if tool := a.brief.Tools.Find(name); tool != nil && !tool.ReadOnly {
		return engine.Writes
	} else if i := slices.IndexFunc(a.chatTools, func(t ChatTool) bool { return t.Name == name }); i >= 0 {
		return a.chatTools[i].Manner
	}
	return engine.Reads
}

// start drafts the event that starts a call, or the result of one that cannot start.
func (a *Agent) start(s *seat.Seat, call events.Call) events.Event {
	draft, err := a.route(call)
	if err != nil {
		draft = events.Event{Kind: events.ToolResult, Data: events.FailedResult(call, err.Error())}
	}
	draft.ID, draft.Data.Call, draft.Data.Tool = startID(s, call), call.ID, call.Tool
	return draft
}

func (a *Agent) route(call events.Call) (events.Event, error) {
	if id, span, ok := tools.ReadsUnder(engine.ResultPath, call); ok {
		text, err := a.loop.ReadResult(id, span.Start, span.End)
		return events.Event{Kind: events.ToolResult, Data: events.Data{Status: events.Done, Text: text}}, err
	}
	if tool := a.brief.Tools.Find(call.Tool); tool != nil {
		return events.Event{Kind: events.ToolCall, Data: events.Data{Arguments: call.Arguments, Writes: !tool.ReadOnly}}, nil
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
