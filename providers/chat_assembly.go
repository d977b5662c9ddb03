package providers

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-json"
	"github.com/sashabaranov/go-openai"

	"orkas/events"
)

// The limits on one reply, far above what any model writes.
const (
	maxReplyBytes = 4 << 20
	maxReplyCalls = 1024
)

// chunk is the part of a streamed chunk that we use. go-openai's own type is
// slower to decode and has no place for an error.
type chunk struct {
	Choices []struct {
		Delta struct {
			Content   string            `json:"content"`
			Refusal   string            `json:"refusal"`
			ToolCalls []openai.ToolCall `json:"tool_calls"`
		} `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *openai.Usage   `json:"usage"`
	Error json.RawMessage `json:"error"`
}

// assembly gathers the chunks of one reply.
type assembly struct {
	text   strings.Builder
	calls  []*partialCall
	size   int
	finish string
	usage  *openai.Usage
}

type partialCall struct {
	id, name  string
	index     *int
	arguments []byte
}

func (a *assembly) add(raw []byte, onText func(string)) error {
	if len(raw) == 0 {
		return nil
	}
	var c chunk
	if err := json.Unmarshal(raw, &c); err != nil {
		return fmt.Errorf("the reply is not a Chat Completions stream: %s", raw)
	}
	if len(c.Error) > 0 && string(c.Error) != "null" {
		return errors.New(string(c.Error))
	}
	if c.Usage != nil {
		a.usage = c.Usage
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := &c.Choices[0]
	if text := choice.Delta.Content + choice.Delta.Refusal; text != "" {
		a.size += len(text)
		a.text.WriteString(text)
		onText(text)
	}
	for _, fragment := range choice.Delta.ToolCalls {
		call := a.callFor(fragment)
		if fragment.Function.Name != "" {
			call.name = fragment.Function.Name
		}
		a.size += len(fragment.Function.Arguments)
		call.arguments = append(call.arguments, fragment.Function.Arguments...)
	}
	if choice.FinishReason != "" {
		a.finish = choice.FinishReason
	}
	if a.size > maxReplyBytes || len(a.calls) > maxReplyCalls {
		return &Error{Message: fmt.Sprintf("the model's reply is past the limit of %d MiB or %d tool calls: ask for the work in smaller parts",
			maxReplyBytes>>20, maxReplyCalls)}
	}
	return nil
}

// callFor finds the call that a fragment continues, or opens one. Servers leave
// out the index, give every call index 0 or repeat an id, so a fragment
// continues the latest call that agrees with whichever of the two it has.
func (a *assembly) callFor(fragment openai.ToolCall) *partialCall {
	for _, call := range slices.Backward(a.calls) {
		sameID := fragment.ID == "" || fragment.ID == call.id
		sameIndex := fragment.Index == nil || call.index == nil || *fragment.Index == *call.index
		if !sameID || !sameIndex {
			continue
		}
		// A name and arguments of its own, after a whole call, are a second call.
		if fragment.Function.Name != "" && fragment.Function.Arguments != "" && json.Valid(call.arguments) {
			break
		}
		return call
	}
	call := &partialCall{id: fragment.ID, index: fragment.Index}
	a.calls = append(a.calls, call)
	return call
}

func (a *assembly) result(endpoint *Endpoint) (Reply, error) {
	switch a.finish {
	case "abort", "error", "network_error", "insufficient_system_resource":
		return Reply{}, fmt.Errorf("the provider gave up on the reply (%s)", a.finish)
	case "content_filter":
		return Reply{}, &Error{Message: "the provider's content filter stopped the reply: reword the request", Rejected: true}
	}
	reply := Reply{Text: a.text.String(), Cut: a.finish == "length"}
	if a.usage != nil {
		reply.Usage = endpoint.usage(a.usage.PromptTokens, a.usage.CompletionTokens)
	}
	for _, call := range a.calls {
		reply.Calls = append(reply.Calls, events.Call{ID: call.id, Tool: call.name, Arguments: string(call.arguments)})
	}
	return reply, nil
}
