package providers

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/sashabaranov/go-openai"
)

// encodedHistory encodes each message once, so that a step costs what it adds
// to the context and the request's prefix stays the same to the byte.
type encodedHistory struct {
	mu       sync.Mutex
	messages []*Message
	// ends[i] is where messages[i] ends in encoded.
	ends    []int
	encoded []byte
}

// encode returns the messages as JSON, separated by commas. What it has
// returned is never overwritten: an abandoned request may still be reading it.
func (h *encodedHistory) encode(messages []*Message) ([]byte, error) {
	h.mu.Lock()
	defer h.mu.Unlock()

	kept, end := 0, 0
	for kept < min(len(messages), len(h.messages)) && messages[kept] == h.messages[kept] {
		end = h.ends[kept]
		kept++
	}
	if kept < len(h.messages) {
		h.messages, h.ends, h.encoded = h.messages[:kept], h.ends[:kept], slices.Clip(h.encoded[:end])
	}
	for _, message := range messages[kept:] {
		raw, err := chatMessage(message).MarshalJSON()
		if err != nil {
			return nil, err
		}
		if len(h.encoded) > 0 {
			h.encoded = append(h.encoded, ',')
		}
		h.encoded = append(h.encoded, raw...)
		h.messages, h.ends = append(h.messages, message), append(h.ends, len(h.encoded))
	}
	return h.encoded, nil
}

// chatMessage gives m in a form that providers accept, since one that they
// reject would be replayed, and rejected, in every later request.
func chatMessage(m *Message) openai.ChatCompletionMessage {
	message := openai.ChatCompletionMessage{Role: string(m.Role), Content: m.Text, ToolCallID: m.CallID}
	if strings.TrimSpace(m.Text) == "" {
		message.Content = "(empty)"
		if len(m.Calls) > 0 {
			message.Content = ""
		}
	}
	for _, call := range m.Calls {
		arguments := call.Arguments
		if !strings.HasPrefix(strings.TrimSpace(arguments), "{") || !json.Valid([]byte(arguments)) {
			arguments = "{}"
		}
		message.ToolCalls = append(message.ToolCalls, openai.ToolCall{
			ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Tool, Arguments: arguments},
		})
	}
	return message
}
