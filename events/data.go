package events

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

// Data is an event's content. Each kind uses a few of the fields; one shape for
// all of them lets an event be decoded in a single pass.
type Data struct {
	// Text is what was said, a tool's output, or the reason for a status.
	Text   string `json:"text,omitempty"`
	Status Status `json:"status,omitempty"`

	// Call is the id of the tool call that the event starts or answers.
	Call      string `json:"call,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Calls     []Call `json:"calls,omitempty"`

	Model string `json:"model,omitempty"`
	Usage *Usage `json:"usage,omitempty"`
	// Seen is the newest incoming message that the model saw for the first time before it wrote this.
	Seen uint64 `json:"seen,omitempty"`

	Workspace string `json:"workspace,omitempty"`
	// Automatic marks a resume by a waiting client, which cannot lift a parked turn.
	Automatic bool `json:"automatic,omitempty"`
}

// Call is a model's request to run a tool. Arguments is the text that the
// model wrote, which need not be valid JSON.
type Call struct {
	ID        string `json:"id"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
}

// Usage is what model calls consumed. CostUSD is nil where a price is unknown.
type Usage struct {
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd"`
}

// Plus returns the sum of two usages, either of which may be nil for none. An
// unknown cost makes the sum's unknown.
func (u *Usage) Plus(more *Usage) *Usage {
	if u == nil || more == nil {
		return cmp.Or(u, more)
	}
	sum := &Usage{InputTokens: u.InputTokens + more.InputTokens, OutputTokens: u.OutputTokens + more.OutputTokens}
	if u.CostUSD != nil && more.CostUSD != nil {
		sum.CostUSD = new(*u.CostUSD + *more.CostUSD)
	}
	return sum
}

// FailedResult is the result of a call that did not work, for the given reason.
func FailedResult(call Call, reason string) Data {
	return Data{Call: call.ID, Tool: call.Tool, Status: Failed, Text: "Error: " + reason}
}

// Clip returns at most limit bytes of text, cut between characters, with an
// ellipsis where some was left out.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

// Headline is the start of text as one line of about limit bytes.
func Headline(text string, limit int) string {
	return Clip(strings.Join(strings.Fields(Clip(text, 4*limit)), " "), limit)
}
