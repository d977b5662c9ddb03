package providers

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
)

// anthropicVersion is older than the SDK's own, because it is the one that other servers of this format speak.
const anthropicVersion = "2023-06-01"

// anthropicDialect is Anthropic's Messages. The last message is left open, so
// that results and the user's text after them become the blocks of one.
type anthropicDialect struct{}

// anthropicBlock is a content block of any type but thinking.
type anthropicBlock struct {
	Type      string           `json:"type"`
	Text      string           `json:"text,omitempty"`
	Source    *anthropicImage  `json:"source,omitempty"`
	ID        string           `json:"id,omitempty"`
	Name      string           `json:"name,omitempty"`
	Input     json.RawMessage  `json:"input,omitempty"`
	ToolUseID string           `json:"tool_use_id,omitempty"`
	Content   []anthropicBlock `json:"content,omitempty"`
}

type anthropicImage struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (anthropicDialect) begin(h *history, tools []ToolSpec) {
	h.writeTools(tools, func(t toolFields) toolFields {
		t.InputSchema, t.Parameters = t.Parameters, nil
		return t
	})
}

func (anthropicDialect) put(h *history, t turn) {
	switch {
	case t.role == System && h.role == "":
		h.write(`"system":[`)
	case t.role == System:
	case h.role == "":
		h.write(`"messages":[{"role":"user","content":[`)
	case h.role == System:
		h.write(`],"messages":[{"role":"user","content":[`)
	case t.role == Assistant:
		h.write(`]},{"role":"assistant","content":[`)
	case h.role == Assistant:
		h.write(`]},{"role":"user","content":[`)
	}
	if t.role == Assistant {
		putAnthropicReply(h, t)
		return
	}
	blocks := []anthropicBlock{{Type: "text", Text: t.text}}
	for _, image := range t.images {
		blocks = append(blocks, anthropicBlock{Type: "image", Source: &anthropicImage{"base64", image.MediaType, image.Content}})
	}
	if t.role == Tool {
		blocks = []anthropicBlock{{Type: "tool_result", ToolUseID: t.callID, Content: blocks}}
	}
	for _, block := range blocks {
		writeItem(h, block)
	}
}

func putAnthropicReply(h *history, t turn) {
	for _, p := range t.layout() {
		switch p.Kind {
		case thoughtPart:
			writeItem(h, p.Thought)
		case textPart:
			writeItem(h, anthropicBlock{Type: "text", Text: p.text})
		case callPart:
			writeItem(h, anthropicBlock{Type: "tool_use", ID: p.call.ID, Name: p.call.Tool, Input: []byte(p.call.Arguments)})
		}
	}
}

func (anthropicDialect) end(h *history) [][]byte {
	return append(h.withCacheMarkers(len("}")), []byte("]}]"))
}

// open makes a service rather than a client, which would read the process's environment.
func (anthropicDialect) open(ctx context.Context, x *exchange, limit outputLimit) (eventStream, error) {
	var response *http.Response
	options := []option.RequestOption{
		option.WithBaseURL(x.endpoint.BaseURL), option.WithHTTPClient(x), option.WithResponseInto(&response),
		option.WithMaxRetries(0), option.WithStreamIdleTimeout(0), option.WithoutOpenTelemetry(),
		option.WithHeader("anthropic-version", anthropicVersion),
	}
	if x.key != "" {
		options = append(options, option.WithHeader("x-api-key", x.key))
	}
	if x.key != "" && x.endpoint.Vendor != "anthropic" {
		options = append(options, option.WithAuthToken(x.key)) // gateways take one or the other
	}
	x.hole = `"messages":[]`
	service := anthropic.NewMessageService(options...)
	if err := service.NewStreaming(ctx, anthropic.MessageNewParams{
		Model: x.endpoint.Model, MaxTokens: int64(limit.tokens), Messages: []anthropic.MessageParam{},
	}).Err(); err != nil {
		return nil, err
	}
	return anthropicStream{ssestream.NewDecoder(response)}, nil
}

// anthropicStream gives events undecoded, since the SDK's typed stream drops those that have no name.
type anthropicStream struct{ ssestream.Decoder }

func (s anthropicStream) RecvRaw() ([]byte, error) {
	if !s.Next() {
		return nil, cmp.Or(s.Err(), error(errStreamCut))
	}
	return s.Event().Data, nil
}
