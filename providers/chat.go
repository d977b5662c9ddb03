package providers

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sashabaranov/go-openai"

	"orkas/events"
)

// foreignSignature is what Gemini takes on a call that another model made.
const foreignSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// chatDialect is OpenAI's Chat Completions.
type chatDialect struct{}

// chatMessage has its content last, where a cache marker goes.
type chatMessage[Content string | []chatPart] struct {
	Role             Role              `json:"role"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
	ReasoningContent string            `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []chatCall        `json:"tool_calls,omitempty"`
	Content          Content           `json:"content,omitempty"`
}

type chatPart = openai.ChatMessagePart

type chatCall struct {
	Index    *int                `json:"index,omitempty"`
	ID       string              `json:"id"`
	Type     string              `json:"type"`
	Function openai.FunctionCall `json:"function"`
	Extra    json.RawMessage     `json:"extra_content,omitempty"`
}

func (chatDialect) begin(h *history, tools []ToolSpec) {
	h.writeTools(tools, func(t toolFields) toolFields { return toolFields{Type: "function", Function: &t} })
	h.write(`"messages":[`)
}

func (chatDialect) put(h *history, t turn) {
	if t.role == Assistant {
		writeItem(h, chatReply(h, t))
		return
	}
	// A result cannot hold images, so they follow the last result as the user's.
	if t.role == Tool && len(t.images) > 0 {
		t.text += fmt.Sprintf("\n[images of this result, which follow the results: %d]", len(t.images))
		h.held, t.images = slices.Concat(h.held, t.images), nil
	}
	if role := h.openAIRole(t.role); len(t.images) == 0 && !h.marksCache {
		writeItem(h, chatMessage[string]{Role: role, ToolCallID: t.callID, Content: t.text})
	} else {
		parts := append([]chatPart{{Type: openai.ChatMessagePartTypeText, Text: t.text}}, chatImages(t.images)...)
		writeItem(h, chatMessage[[]chatPart]{Role: role, ToolCallID: t.callID, Content: parts})
	}
	if h.unanswered <= 0 && len(h.held) > 0 {
		if h.alternates {
			writeItem(h, chatMessage[string]{Role: Assistant, Content: acknowledged})
		}
		writeItem(h, chatMessage[[]chatPart]{Role: User, Content: chatImages(h.held)})
		h.held = nil
	}
}

func (h *history) openAIRole(role Role) Role {
	if role == System && h.endpoint.Vendor == "openai" {
		return openai.ChatMessageRoleDeveloper
	}
	return role
}

func chatImages(images []events.Image) (parts []chatPart) {
	for _, image := range images {
		parts = append(parts, chatPart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: dataURL(image)}})
	}
	return parts
}

func chatReply(h *history, t turn) chatMessage[string] {
	message := chatMessage[string]{Role: Assistant, Content: t.text, ReasoningDetails: t.memo.Details}
	if t.memo.Field == "reasoning_content" {
		message.ReasoningContent = t.reasoning
	} else if len(t.memo.Details) == 0 {
		message.Reasoning = t.reasoning
	}
	if h.needsReasoning && message.ReasoningContent == "" {
		message.ReasoningContent = " " // an empty one counts as missing on some servers
	}
	for i, call := range t.calls {
		message.ToolCalls = append(message.ToolCalls, chatCall{
			ID: call.ID, Type: "function", Function: openai.FunctionCall{Name: call.Tool, Arguments: call.Arguments}, Extra: t.memo.Extras[i],
		})
	}
	if h.needsSignature && len(t.calls) > 0 && message.ToolCalls[0].Extra == nil {
		message.ToolCalls[0].Extra = []byte(foreignSignature)
	}
	return message
}

func (chatDialect) end(h *history) [][]byte {
	if h.marksCache {
		return append(h.withCacheMarkers(len("}]}")), []byte("]"))
	}
	return [][]byte{h.encoded, []byte("]")}
}

// open keeps the tools and the limit from the library, which would refuse some by the model's name alone.
func (chatDialect) open(ctx context.Context, x *exchange, limit outputLimit) (eventStream, error) {
	if limit.tokens > 0 && limit.completionTokens {
		x.fields = append(x.fields, fmt.Appendf(nil, `,"max_completion_tokens":%d`, limit.tokens))
	} else if limit.tokens > 0 {
		x.fields = append(x.fields, fmt.Appendf(nil, `,"max_tokens":%d`, limit.tokens))
	}
	x.hole = `"messages":null`
	return x.openAI().CreateChatCompletionStream(ctx, openai.ChatCompletionRequest{
		Model: x.endpoint.Model, StreamOptions: &openai.StreamOptions{IncludeUsage: true},
	})
}
