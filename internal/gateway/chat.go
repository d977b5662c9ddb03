package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/sashabaranov/go-openai"

	"orkas/events"
	"orkas/providers"
)

const (
	// A reply has at most mostOutput tokens, or usualOutput where the model's own limit is unknown.
	// A quota that has no room for leastOutput is spent.
	leastOutput, usualOutput, mostOutput = 1024, 16_000, 64_000
	// unseenPerSecond is what a reply that was broken off is taken to have cost, since thinking need not be streamed.
	unseenPerSecond = 100
)

type completion struct {
	ID      string      `json:"id"`
	Object  string      `json:"object"`
	Created int64       `json:"created"`
	Model   string      `json:"model"`
	Choices [1]choice   `json:"choices"`
	Usage   *tokenUsage `json:"usage,omitempty"`
}

type choice struct {
	Index   int          `json:"index"`
	Delta   *chatMessage `json:"delta,omitempty"`
	Message *chatMessage `json:"message,omitempty"`
	Finish  string       `json:"finish_reason,omitempty"`
}

type tokenUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Read    int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
}

func (g *Gateway) chat(out *output, r *http.Request, m *meter) error {
	given, err := receive[chatRequest](out, r, m)
	if err != nil {
		return err
	}
	candidates, err := g.models.find(given.Model)
	if err != nil {
		return err
	}
	request, mostInput, err := g.translate(m.user.Account, given)
	if err != nil {
		return err
	}
	limit := outputLimit(request, candidates[0].Facts())
	h, err := m.reserve(r.Context(), Amount{Tokens: int64(mostInput + min(limit, leastOutput))}, Amount{Tokens: int64(mostInput + limit)})
	if err != nil {
		return err
	}
	request.MaxOutput = int(h.Tokens) - mostInput

	whole := completion{ID: "chatcmpl-" + events.NewID(), Object: "chat.completion", Created: time.Now().Unix(), Model: given.Model}
	answer, err := g.ask(r.Context(), candidates, request, m, h, func(delta providers.Delta) error {
		if !given.Stream {
			return nil
		} else if delta == (providers.Delta{}) { // a piece of a call, which is sent whole at the end
			return out.keepAlive()
		}
		return out.chunk(whole, choice{Delta: &chatMessage{Content: quote(delta.Text), Reasoning: delta.Reasoning}})
	})
	if err != nil {
		return err
	}
	reply, finish := &chatMessage{Role: string(providers.Assistant), Details: g.seal(m.user.Account, answer.Reasoning)}, "stop"
	for i, call := range answer.Calls {
		finish = "tool_calls"
		reply.ToolCalls = append(reply.ToolCalls, openai.ToolCall{Index: &i, ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Tool, Arguments: call.Arguments}})
	}
	if whole.Usage = reported(answer); answer.Cut {
		finish = "length"
	}
	if !given.Stream {
		reply.Content, whole.Choices[0] = quote(answer.Text), choice{Message: reply, Finish: finish}
		return send(out, whole)
	}
	return cmp.Or(out.chunk(whole, choice{Delta: reply, Finish: finish}), out.event([]byte("[DONE]")))
}

func outputLimit(request providers.Request, facts providers.Facts) int {
	limit := min(cmp.Or(request.MaxOutput, facts.MaxOutput, usualOutput), cmp.Or(facts.MaxOutput, mostOutput), mostOutput)
	if facts.Window > 0 { // some servers refuse a limit that does not fit beside the input, whose size is an estimate
		limit = min(limit, max(facts.Window-request.Tokens*11/10, leastOutput))
	}
	return limit
}

// ask has the providers answer, and settles the hold however that ends.
func (g *Gateway) ask(ctx context.Context, candidates []providers.Candidate, request providers.Request, m *meter, h hold, pass func(providers.Delta) error) (providers.Answer, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	used, began, streamed := h.Amount, time.Now(), 0
	defer func() { g.settle(m, h, used) }()
	answer, err := providers.NewRotator(candidates, &g.cooldowns).Stream(ctx, request, providers.Listener{
		Notice: func(text string) { g.log.Warn().Msg(text) },
		Delta: func(delta providers.Delta) {
			if streamed += max(providers.Tokens(delta.Text+delta.Reasoning), 1); pass(delta) != nil {
				abandon()
			}
		},
	})
	switch {
	case err == nil:
		used.Tokens = int64(reported(answer).Total)
	case answer.Begun || ctx.Err() != nil: // the provider charges for it, and reports too little or nothing
		written := max(streamed, int(time.Since(began).Seconds()*unseenPerSecond))
		used.Tokens = min(int64(cmp.Or(answer.Context, request.Tokens)+min(written, request.MaxOutput)), h.Tokens)
	default:
		used.Tokens = 0
	}
	return answer, err
}

// reported leaves out the input of attempts that failed, which are not the user's doing.
func reported(answer providers.Answer) *tokenUsage {
	u := &tokenUsage{Prompt: cmp.Or(answer.Context, answer.Usage.InputTokens), Completion: answer.Usage.OutputTokens}
	u.Total, u.Details.Read, u.Details.Written = u.Prompt+u.Completion, answer.Usage.CachedTokens, answer.Usage.CacheWriteTokens
	return u
}

func quote(text string) rawText {
	raw, _ := json.Marshal(text) // a string always encodes
	return rawText(raw)
}

func (o *output) chunk(c completion, piece choice) error {
	c.Object, c.Choices[0] = "chat.completion.chunk", piece
	raw, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return o.event(raw)
}
