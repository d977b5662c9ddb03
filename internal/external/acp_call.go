package external

import (
	"cmp"
	"encoding/json"
	"strings"

	acp "github.com/coder/acp-go-sdk"

	"orkas/events"
)

// acpCall is a tool call or an update of one, in which an absent field stays as it was.
type acpCall struct {
	ToolCallID                   acp.ToolCallId
	Name, Title                  string
	Kind                         acp.ToolKind
	Status                       acp.ToolCallStatus
	RawInput, RawOutput, Content json.RawMessage
	Locations                    []acp.ToolCallLocation

	// echo is set if the bridge journals it.
	echo bool
}

func (c *acpCall) take(update acpCall) {
	c.Name, c.Title, c.Kind, c.Status = cmp.Or(update.Name, c.Name), cmp.Or(update.Title, c.Title), cmp.Or(update.Kind, c.Kind), cmp.Or(update.Status, c.Status)
	if update.hasInput() {
		c.RawInput = update.RawInput
	}
	if update.RawOutput != nil {
		c.RawOutput = update.RawOutput
	}
	if update.Content != nil {
		c.Content = update.Content
	}
	if update.Locations != nil {
		c.Locations = update.Locations
	}
}

func (c *acpCall) hasInput() bool {
	input := string(c.RawInput)
	return input != "" && input != "{}" && input != "null"
}

func (c *acpCall) ended() bool {
	return c.Status == acp.ToolCallStatusCompleted || c.Status == acp.ToolCallStatusFailed
}

func (c *acpCall) describe() Call {
	call := Call{Call: events.Call{ID: string(c.ToolCallID), Tool: cmp.Or(c.Name, string(c.Kind), "tool"), Arguments: string(c.RawInput)}, Title: c.Title}
	for _, place := range c.Locations {
		if c.Kind == acp.ToolKindEdit {
			call.Writes = append(call.Writes, place.Path)
		}
	}
	return call
}

// subject leaves out nothing that the agent has told, since the title is often the model's own wording.
func (c *acpCall) subject() string {
	if !c.hasInput() {
		return strings.TrimSpace(c.Title + "\n" + c.shown())
	} else if input := spell(c.RawInput); !strings.Contains(input, c.Title) {
		return c.Title + "\n" + input
	}
	return spell(c.RawInput)
}

func (c *acpCall) output() string { return cmp.Or(c.shown(), string(c.RawOutput)) }

func (c *acpCall) shown() string {
	var contents []struct {
		Type, Path, NewText string
		Content             json.RawMessage
	}
	_ = json.Unmarshal(c.Content, &contents) // it may have none
	var parts []string
	for _, content := range contents {
		if content.Type == "diff" {
			parts = append(parts, content.Path+" becomes:\n"+content.NewText)
		} else if text := blockText(content.Content); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

// blockText is the text of a content block, of a list of them, or of a plain string.
func blockText(raw json.RawMessage) string {
	var text string
	var block struct{ Text string }
	var blocks []struct{ Text string }
	if json.Unmarshal(raw, &block) == nil {
		return block.Text
	} else if json.Unmarshal(raw, &text) == nil {
		return text
	}
	_ = json.Unmarshal(raw, &blocks) // anything else has no text
	parts := make([]string, len(blocks))
	for i, block := range blocks {
		parts[i] = block.Text
	}
	return strings.Join(parts, "\n")
}
