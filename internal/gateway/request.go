package gateway

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"orkas/events"
	"orkas/providers"
)

// What bounds a request's tokens beside its text, which has at most one for each byte.
const (
	mostForRequest = 1000
	mostForItem    = 32
	mostForImage   = 6000
)

// chatRequest is the part of a Chat Completions request that is passed on.
type chatRequest struct {
	Model    string        `json:"model"`
	Messages []chatMessage `json:"messages"`
	Tools    []struct {
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	} `json:"tools"`
	Stream              bool `json:"stream"`
	MaxTokens           int  `json:"max_tokens"`
	MaxCompletionTokens int  `json:"max_completion_tokens"`
}

// chatMessage is one of a request's, a reply, or a piece of a reply.
type chatMessage struct {
	Role       string            `json:"role,omitempty"`
	Content    rawText           `json:"content,omitempty"`
	Reasoning  string            `json:"reasoning,omitempty"`
	Details    []sealedReasoning `json:"reasoning_details,omitempty"`
	ToolCalls  []openai.ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string            `json:"tool_call_id,omitempty"`
}

// rawText is a json.RawMessage that gjson can read without a copy.
type rawText string

func (t rawText) MarshalJSON() ([]byte, error) { return []byte(t), nil }

func (t *rawText) UnmarshalJSON(raw []byte) error {
	*t = rawText(raw)
	return nil
}

// sealedReasoning has OpenRouter's form, which clients send back as it is.
type sealedReasoning struct {
	Type string `json:"type"`
	Data string `json:"data"`
}

// seal keeps a user from reading where reasoning came from, and from putting anything else in its place.
func (g *Gateway) seal(account string, reasoning *events.Reasoning) []sealedReasoning {
	if reasoning == nil {
		return nil
	}
	plain, _ := json.Marshal(reasoning) // strings always encode
	return []sealedReasoning{{"reasoning.encrypted", base64.StdEncoding.EncodeToString(g.sealing.Seal(nil, nil, plain, []byte(account)))}}
}

// unseal returns nil for what this hub did not seal for this account.
func (g *Gateway) unseal(account string, details []sealedReasoning) (reasoning *events.Reasoning) {
	if len(details) > 0 {
		sealed, _ := base64.StdEncoding.DecodeString(details[0].Data)
		plain, _ := g.sealing.Open(nil, nil, sealed, []byte(account))
		_ = json.Unmarshal(plain, &reasoning)
	}
	return reasoning
}

// translate returns a request for the providers, and the most tokens that its input could have.
func (g *Gateway) translate(account string, c chatRequest) (request providers.Request, most int, _ error) {
	if request.MaxOutput = cmp.Or(c.MaxCompletionTokens, c.MaxTokens); len(c.Messages) == 0 || request.MaxOutput < 0 {
		return request, 0, malformed("a request needs messages, and no limit below 0")
	}
	most = mostForRequest
	for _, tool := range c.Tools {
		spec := providers.ToolSpec{Name: tool.Function.Name, Description: tool.Function.Description, Schema: tool.Function.Parameters}
		request.Tools, request.Tokens = append(request.Tools, spec), request.Tokens+spec.Tokens()
		most += mostForItem + len(spec.Name) + len(spec.Description) + len(spec.Schema)
	}
	for _, given := range c.Messages {
		m, err := given.translate()
		if err != nil {
			return request, 0, err
		} else if m.Reasoning = g.unseal(account, given.Details); m.Reasoning != nil {
			most += len(m.Reasoning.Text) + len(m.Reasoning.Opaque)
		}
		request.Messages, request.Tokens = append(request.Messages, m), request.Tokens+m.Tokens()
		most += mostForItem + len(m.Text) + len(m.CallID) + mostForImage*len(m.Images)
		for _, call := range m.Calls {
			most += mostForItem + len(call.ID) + len(call.Tool) + len(call.Arguments)
		}
	}
	return request, most, nil
}

func (c chatMessage) translate() (*providers.Message, error) {
	m := &providers.Message{Role: providers.Role(c.Role), CallID: c.ToolCallID}
	if c.Role == openai.ChatMessageRoleDeveloper {
		m.Role = providers.System
	} else if !slices.Contains([]providers.Role{providers.System, providers.User, providers.Assistant, providers.Tool}, m.Role) {
		return nil, malformed("a message's role is system, user, assistant or tool")
	}
	for _, call := range c.ToolCalls {
		m.Calls = append(m.Calls, events.Call{ID: call.ID, Tool: call.Function.Name, Arguments: call.Function.Arguments})
	}
	var texts []string
	for _, part := range gjson.Parse(string(c.Content)).Array() {
		if part.Type == gjson.String || part.Get("type").Str == "text" {
			texts = append(texts, cmp.Or(part.Str, part.Get("text").Str))
			continue
		}
		kind, encoded, _ := strings.Cut(part.Get("image_url.url").Str, ";base64,")
		content, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || !slices.Contains([]string{"data:image/png", "data:image/jpeg", "data:image/gif", "data:image/webp"}, kind) {
			return nil, malformed("content is text, or a PNG, JPEG, GIF or WebP image as a data: URL")
		}
		m.Images = append(m.Images, events.Image{MediaType: strings.TrimPrefix(kind, "data:"), Content: content})
	}
	m.Text = strings.Join(texts, "\n")
	return m, nil
}
