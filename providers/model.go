// Package providers speaks to language models, behind types of our own.
package providers

import (
	"context"
	"net/http"
	"net/url"
	"time"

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
	Role Role
	Text string
	// Images belong to a User or Tool message.
	Images    []events.Image
	Calls     []events.Call
	Reasoning *events.Reasoning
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
	// MaxOutput caps the reply's tokens. With 0 the model's own limit applies.
	MaxOutput int
	// Tokens is about how large the context is.
	Tokens int
}

// Delta is a piece of a reply as it arrives. A piece of a tool call has neither field.
type Delta struct{ Text, Reasoning string }

// Reply is a model's complete answer to a request.
type Reply struct {
	Text      string
	Calls     []events.Call
	Reasoning *events.Reasoning
	// Usage is nil if the provider reported none. A Wire leaves its cost unknown.
	Usage *events.Usage
	// Cut is set when the model stopped at its own output limit.
	Cut bool
}

// Wire is one model, spoken to in one wire format. Stream passes each piece of
// content to onDelta as it arrives, and returns an *Error rather than a reply
// that did not arrive whole. Give each agent its own, since it keeps the
// encoding of the last context that it sent.
type Wire interface {
	Stream(ctx context.Context, key string, request Request, onDelta func(Delta)) (Reply, error)
}

// Format is a wire format.
type Format string

// The wire formats.
const (
	Chat      Format = "chat"
	Responses Format = "responses"
	Anthropic Format = "anthropic"
)

// Endpoint is where and how a model is served.
type Endpoint struct {
	Format Format
	// Vendor is the preset whose habits the server has, and empty if it is none of them.
	Vendor string
	// Model is the name that the provider knows it by.
	Model   string
	BaseURL string
	Proxy   *url.URL
	// Client is nil unless the server is checked by other than the system's authorities. See Trusting.
	Client *http.Client
	// Facts may take a moment the first time, so a wire asks only when it must know.
	Facts func() Facts
}

// Facts are what is known of a model. A zero or nil field is unknown.
type Facts struct {
	Window, MaxOutput int
	// Blind is set for a model that is known to take no images.
	Blind bool
	// Prices are in USD for a million tokens.
	InputPrice, OutputPrice, CachedPrice, CacheWritePrice *float64
}

// Class says what went wrong with a model call, and so what to try next.
type Class int

// The classes of failure.
const (
	// Malformed is a request that the provider cannot serve as it stands.
	Malformed Class = iota
	Policy
	Overflow
	// Missing is a model or a path that the server does not have.
	Missing
	Auth
	// Quota is a spent balance or allowance, which no short wait brings back.
	Quota
	RateLimit
	// Network is a server that cannot be reached, or a stream that broke off.
	Network
	// Overload is any fault on the provider's side.
	Overload
	// Excess is a reply past our own limits.
	Excess
)

// Error is a failed model call. Its message holds no key.
type Error struct {
	Class   Class
	Message string
	// RetryAfter is how long the provider asks us to wait, if it says.
	RetryAfter time.Duration
	// Forbidden marks a key that is known, but may not do this.
	Forbidden bool
	// Window is the context size that an overflow names, if it names one.
	Window int
}

func (e *Error) Error() string { return e.Message }
