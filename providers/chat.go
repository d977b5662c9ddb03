package providers

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/sashabaranov/go-openai"
)

// Chat is a Model that speaks OpenAI's Chat Completions. Give each agent its
// own, since it keeps the encoding of the last context that it sent.
type Chat struct {
	endpoint Endpoint
	history  encodedHistory
}

// NewChat returns the model at endpoint.
func NewChat(endpoint Endpoint) *Chat { return &Chat{endpoint: endpoint} }

// Stream implements Model.
func (c *Chat) Stream(ctx context.Context, request Request, onText func(string)) (Reply, error) {
	reply, err := c.stream(ctx, request, onText)
	if ctx.Err() != nil {
		return Reply{}, ctx.Err()
	} else if err != nil {
		return Reply{}, c.endpoint.explain(err)
	}
	return reply, nil
}

func (c *Chat) stream(ctx context.Context, request Request, onText func(string)) (Reply, error) {
	messages, err := c.history.encode(request.Messages)
	if err != nil {
		return Reply{}, err
	}
	config := openai.DefaultConfig(c.endpoint.Key)
	config.BaseURL = c.endpoint.BaseURL
	config.HTTPClient = &exchange{messages: messages, proxy: c.endpoint.Proxy}

	stream, err := openai.NewClientWithConfig(config).CreateChatCompletionStream(ctx, openai.ChatCompletionRequest{
		Model:         c.endpoint.Model,
		Tools:         chatTools(request.Tools),
		StreamOptions: &openai.StreamOptions{IncludeUsage: true},
	})
	if err != nil {
		return Reply{}, err
	}
	defer stream.Close()

	var reply assembly
	for started := false; ; started = true {
		raw, err := stream.RecvRaw()
		// Some servers send [DONE] without a finish reason, and others the reverse.
		if errors.Is(err, io.EOF) || errors.Is(err, errStreamCut) && reply.finish != "" {
			return reply.result(&c.endpoint)
		} else if errors.Is(err, errStreamCut) && !started {
			return Reply{}, errors.New("the server sent no Chat Completions stream: check the provider's URL")
		} else if err != nil {
			return Reply{}, err
		}
		if err := reply.add(raw, onText); err != nil {
			return Reply{}, err
		}
	}
}

func chatTools(specs []ToolSpec) []openai.Tool {
	tools := make([]openai.Tool, len(specs))
	for i, spec := range specs {
		tools[i] = openai.Tool{Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{
			Name: spec.Name, Description: spec.Description, Parameters: json.RawMessage(spec.Schema),
		}}
	}
	return tools
}
