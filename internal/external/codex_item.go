package external

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"orkas/events"
)

// codexItem is one thing in a Codex thread, such as a message or a command.
type codexItem struct {
	ID, Type, Status                  string
	Command, AggregatedOutput         string
	ExitCode                          int
	Server, Tool, Query, Path, Prompt string
	Arguments                         json.RawMessage
	Changes                           []struct{ Path, Diff string }
	Result                            struct{ Content json.RawMessage }
	Error                             struct{ Message string }
}

// call describes an item that is the use of a tool, unless the bridge journals it.
func (i *codexItem) call(bridge *Bridge) (call Call, ok bool) {
	call.ID = i.ID
	switch i.Type {
	case "commandExecution":
		call.Tool, call.Arguments = "shell", encode(object{"command": i.Command})
	case "fileChange":
		for _, change := range i.Changes {
			call.Writes = append(call.Writes, change.Path)
		}
		call.Tool, call.Title, call.Arguments = "apply_patch", strings.Join(call.Writes, ", "), encode(object{"patch": i.patch()})
	case "mcpToolCall":
		call.Call = events.Call{ID: i.ID, Tool: "mcp__" + i.Server + "__" + i.Tool, Arguments: string(i.Arguments)}
		return call, i.Server != bridgeName || !bridge.offers(i.Tool)
	case "webSearch":
		call.Tool, call.Arguments = "web_search", encode(object{"query": i.Query})
	case "imageView":
		call.Tool, call.Arguments = "view_image", encode(object{"path": i.Path})
	case "collabAgentToolCall":
		call.Tool, call.Title = i.Tool, i.Prompt
	}
	return call, call.Tool != ""
}

func (i *codexItem) patch() string {
	var text strings.Builder
	for _, change := range i.Changes {
		fmt.Fprintf(&text, "%s\n%s\n", change.Path, strings.TrimSuffix(change.Diff, "\n"))
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func (i *codexItem) output() string {
	if i.ExitCode != 0 {
		return fmt.Sprintf("exit status %d\n%s", i.ExitCode, i.AggregatedOutput)
	}
	return cmp.Or(i.AggregatedOutput, i.Error.Message, blockText(i.Result.Content), strings.TrimPrefix(i.Status, "completed"))
}
