// Package providers speaks to language models, behind types of our own.
package providers

import (
	"context"
	"net/url"

	"orkas/events"
)

// Role says who wrote a message.
type Role string

// The roles of a message.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one item of a model's context. It must not change once it has
// been sent: its encoding is kept, by pointer, for the next request.
type Message struct {
	Role  Role
	Text  string
	Calls []events.Call
	// CallID is the call that a Tool message answers.
	CallID string
}

// ToolSpec offers a tool to the model.
type ToolSpec struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments.
	Schema []byte
}

// Request is one step's whole context.
type Request struct {
	Messages []*Message
	Tools    []ToolSpec
}

// Reply is a model's complete answer to a request.
type Reply struct {
	Text  string
	Calls []events.Call
	// Usage is nil if the provider reported none.
	Usage *events.Usage
	// Cut is set when the model stopped at its own output limit.
	Cut bool
}

// Model streams replies. Stream passes each piece of text to onText as it
// arrives, and returns an error rather than a reply that did not arrive whole.
type Model interface {
	Stream(ctx context.Context, request Request, onText func(string)) (Reply, error)
}

// Endpoint is where a model is served and what it costs.
type Endpoint struct {
	// Model is the name that the provider knows it by.
	Model   string
	BaseURL string
	Key     string
	// KeyEnv is the variable that sets the key, for error messages.
	KeyEnv string
	Proxy  *url.URL
	// Prices are in USD for a million tokens, and nil where unknown.
	InputPrice, OutputPrice *float64
}

func (e *Endpoint) usage(input, output int) *events.Usage {
	usage := &events.Usage{InputTokens: input, OutputTokens: output}
	if e.InputPrice != nil && e.OutputPrice != nil {
		cost := (float64(input)**e.InputPrice + float64(output)**e.OutputPrice) / 1e6
		usage.CostUSD = &cost
	}
	return usage
}
