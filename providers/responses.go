package providers

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"orkas/events"
)

// responsesDialect is OpenAI's Responses. Nothing is stored there, so that any key can take the next step.
type responsesDialect struct{}

// responsesItem is an input item of any type.
type responsesItem[Content string | []responsesPart] struct {
	Type      string  `json:"type"`
	ID        string  `json:"id,omitempty"`
	Role      Role    `json:"role,omitempty"`
	Status    string  `json:"status,omitempty"`
	Phase     string  `json:"phase,omitempty"`
	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Content   Content `json:"content,omitempty"`
	Output    Content `json:"output,omitempty"`
}

type responsesPart struct {
	Type        string          `json:"type"`
	Text        string          `json:"text,omitempty"`
	ImageURL    string          `json:"image_url,omitempty"`
	Detail      string          `json:"detail,omitempty"`
	Annotations json.RawMessage `json:"annotations,omitempty"`
}

func (responsesDialect) begin(h *history, tools []ToolSpec) {
	h.writeTools(tools, func(t toolFields) toolFields {
		t.Type, t.Strict = "function", new(false)
		return t
	})
	h.write(`"input":[`)
}

func (responsesDialect) put(h *history, t turn) {
	switch {
	case t.role == Assistant:
		for _, p := range t.layout() {
			putResponsesPart(h, p)
		}
	case len(t.images) == 0:
		putResponsesInput(h, t, t.text)
	default:
		parts := []responsesPart{{Type: "input_text", Text: t.text}}
		for _, image := range t.images {
			parts = append(parts, responsesPart{Type: "input_image", ImageURL: dataURL(image), Detail: "auto"})
		}
		putResponsesInput(h, t, parts)
	}
}

func putResponsesInput[Content string | []responsesPart](h *history, t turn, content Content) {
	if t.role == Tool {
		writeItem(h, responsesItem[Content]{Type: "function_call_output", CallID: t.callID, Output: content})
	} else {
		writeItem(h, responsesItem[Content]{Type: "message", Role: h.openAIRole(t.role), Content: content})
	}
}

func putResponsesPart(h *history, p part) {
	switch {
	case p.Kind == thoughtPart:
		writeItem(h, p.Thought)
	case p.Kind == callPart:
		writeItem(h, responsesItem[string]{Type: "function_call", ID: p.ID, CallID: p.call.ID, Name: p.call.Tool, Arguments: p.call.Arguments})
	case p.ID == "":
		writeItem(h, responsesItem[string]{Type: "message", Role: Assistant, Phase: p.Phase, Content: p.text})
	default:
		writeItem(h, responsesItem[[]responsesPart]{
			Type: "message", ID: p.ID, Role: Assistant, Status: "completed", Phase: p.Phase,
			Content: []responsesPart{{Type: "output_text", Text: p.text, Annotations: []byte("[]")}},
		})
	}
}

func (responsesDialect) end(h *history) [][]byte { return [][]byte{h.encoded, []byte("]")} }

func (responsesDialect) open(ctx context.Context, x *exchange, limit outputLimit) (eventStream, error) {
	x.hole = `"input":null`
	return x.openAI().CreateResponseStream(ctx, openai.CreateResponseRequest{
		Model: x.endpoint.Model, MaxOutputTokens: limit.tokens,
		Store: new(false), Include: []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent},
	})
}

type responsesEvent struct {
	Type     openai.ResponseStreamEventType `json:"type"`
	Delta    json.RawMessage                `json:"delta"`
	Item     json.RawMessage                `json:"item"`
	Error    json.RawMessage                `json:"error"`
	Response struct {
		Output     []json.RawMessage                `json:"output"`
		Incomplete openai.ResponseIncompleteDetails `json:"incomplete_details"`
		Usage      *struct {
			Input   int        `json:"input_tokens"`
			Output  int        `json:"output_tokens"`
			Details cacheUsage `json:"input_tokens_details"`
		} `json:"usage"`
	} `json:"response"`
}

func (responsesDialect) read(a *assembly, data []byte) error {
	var e responsesEvent
	if err := decodeEvent(data, &e); err != nil {
		return err
	}
	if u := e.Response.Usage; u != nil && u.Input+u.Output > 0 {
		a.usage = &events.Usage{InputTokens: u.Input, OutputTokens: u.Output, CachedTokens: u.Details.Read, CacheWriteTokens: u.Details.Written}
	}
	if isSet(e.Error) || e.Type == openai.ResponseStreamEventError || e.Type == openai.ResponseStreamEventFailed {
		return newFailure(0, nil, data)
	}
	delta := gjson.ParseBytes(e.Delta).Str
	switch e.Type {
	case openai.ResponseStreamEventOutputTextDelta, openai.ResponseStreamEventRefusalDelta:
		a.say(delta)
	case openai.ResponseStreamEventReasoningSummaryTextDelta, openai.ResponseStreamEventReasoningTextDelta:
		a.think(delta)
	case openai.ResponseStreamEventFunctionArgumentsDelta:
		a.size += len(delta)
		a.previewed += len(delta)
		a.emit(Delta{})
	case openai.ResponseStreamEventOutputItemDone:
		a.addItem(e.Item)
	case openai.ResponseStreamEventCompleted, openai.ResponseStreamEventIncomplete:
		if len(a.memo.Parts) == 0 {
			for _, item := range e.Response.Output {
				if a.addItem(item); len(a.memo.Parts) > maxReplyParts {
					return errExcess()
				}
			}
		}
		if a.ended = true; e.Type == openai.ResponseStreamEventIncomplete {
			a.finish = cmp.Or(e.Response.Incomplete.Reason, "max_output_tokens")
		}
	}
	return nil
}

// addItem takes an output item once it is done, since any earlier copy may be partial.
func (a *assembly) addItem(raw json.RawMessage) {
	item := gjson.ParseBytes(raw)
	p := part{ID: item.Get("id").Str, Phase: item.Get("phase").Str}
	switch item.Get("type").Str {
	case "reasoning":
		p = part{Kind: thoughtPart, Thought: raw}
		a.size += len(raw)
	case "message":
		var text strings.Builder
		for _, content := range item.Get("content").Array() {
			text.WriteString(content.Get("text").Str + content.Get("refusal").Str)
		}
		before := 0
		for _, earlier := range a.memo.Parts {
			before += earlier.Length
		}
		if a.text.Len() == before { // it came without deltas
			a.say(text.String())
		}
		p.Kind, p.Length = textPart, text.Len()
	case "function_call":
		call := &partialCall{id: item.Get("call_id").Str, name: item.Get("name").Str}
		p.Kind, a.calls = callPart, append(a.calls, call)
		a.size, a.previewed = a.size-a.previewed+len(call.id)+len(call.name), 0
		a.argue(call, item.Get("arguments").String())
	default:
		return
	}
	a.size += len(p.ID) + len(p.Phase)
	a.memo.Parts = append(a.memo.Parts, p)
}
