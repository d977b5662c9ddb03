package providers

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"orkas/events"
)

// chatChunk is the part of a streamed chunk that we use. go-openai's own type
// is slower to decode and has no place for an error or most reasoning.
type chatChunk struct {
	Choices [1]struct {
		Delta struct {
			Content          string            `json:"content"`
			Refusal          string            `json:"refusal"`
			ReasoningContent string            `json:"reasoning_content"`
			Reasoning        string            `json:"reasoning"`
			ReasoningDetails []json.RawMessage `json:"reasoning_details"`
			ToolCalls        []chatCall        `json:"tool_calls"`
		} `json:"delta"`
		FinishReason string          `json:"finish_reason"`
		Usage        *chatUsage      `json:"usage"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *chatUsage      `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type chatUsage struct {
	Prompt     int        `json:"prompt_tokens"`
	Completion int        `json:"completion_tokens"`
	Total      int        `json:"total_tokens"`
	Details    cacheUsage `json:"prompt_tokens_details"`
	// DeepSeek and Kimi have their own names for the cached tokens.
	CacheHit int `json:"prompt_cache_hit_tokens"`
	Cached   int `json:"cached_tokens"`
}

type cacheUsage struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

func (u *chatUsage) report(a *assembly) {
	if u != nil && u.Prompt+u.Completion > 0 {
		a.usage = &events.Usage{
			// Gemini counts its thinking only in the total.
			InputTokens: u.Prompt, OutputTokens: max(u.Completion, u.Total-u.Prompt),
			CachedTokens: cmp.Or(u.Details.Read, u.CacheHit, u.Cached), CacheWriteTokens: u.Details.Written,
		}
	}
}

func (chatDialect) read(a *assembly, data []byte) error {
	c := &a.chunk
	*c = chatChunk{}
	if err := decodeEvent(data, c); err != nil {
		return err
	}
	c.Usage.report(a)
	if isSet(c.Error) {
		return newFailure(0, nil, data)
	}
	choice := &c.Choices[0]
	choice.Usage.report(a)
	if isSet(choice.Error) {
		return newFailure(0, nil, choice.Error)
	}
	delta := &choice.Delta
	if delta.ReasoningContent != "" {
		a.memo.Field = "reasoning_content"
	}
	a.think(cmp.Or(delta.ReasoningContent, delta.Reasoning))
	for _, fragment := range delta.ReasoningDetails {
		a.addDetail(fragment)
	}
	a.say(delta.Content + delta.Refusal)
	for _, fragment := range delta.ToolCalls {
		if a.addCall(fragment); len(a.calls) > maxReplyCalls {
			return errExcess()
		}
	}
	a.finish = cmp.Or(choice.FinishReason, a.finish)
	return nil
}

func (a *assembly) addCall(fragment chatCall) {
	at := a.callFor(fragment)
	call := a.calls[at]
	name := cmp.Or(fragment.Function.Name, call.name)
	a.size, call.name = a.size+len(name)-len(call.name), name
	a.size += len(fragment.Extra)
	if isSet(fragment.Extra) {
		if a.memo.Extras == nil {
			a.memo.Extras = map[int]json.RawMessage{}
		}
		a.memo.Extras[at] = fragment.Extra
	}
	a.argue(call, fragment.Function.Arguments)
}

// callFor finds the call that a fragment continues, or opens one. Servers leave
// out the index, give every call index 0 or repeat an id, so a fragment
// continues the latest call that agrees with whichever of the two it has.
func (a *assembly) callFor(fragment chatCall) int {
	for i, call := range slices.Backward(a.calls) {
		sameID := fragment.ID == "" || fragment.ID == call.id
		sameIndex := fragment.Index == nil || call.index == nil || *fragment.Index == *call.index
		if !sameID || !sameIndex {
			continue
		}
		// A name and arguments of its own, after a whole call, are a second call.
		// The braces come first, since a server may repeat the name in each of many thousand fragments.
		if fragment.Function.Name != "" && strings.HasPrefix(strings.TrimSpace(fragment.Function.Arguments), "{") &&
			bytes.HasSuffix(bytes.TrimSpace(call.arguments), []byte("}")) && json.Valid(call.arguments) {
			break
		}
		return i
	}
	a.size += len(fragment.ID)
	a.calls = append(a.calls, &partialCall{id: fragment.ID, index: fragment.Index})
	return len(a.calls) - 1
}

// partialDetail is one of OpenRouter's reasoning_details, whose text comes in fragments.
type partialDetail struct {
	// field is the one that grows, and is empty for a detail that comes whole.
	field, index string
	text         []byte
	fields       map[string]json.RawMessage
}

func (a *assembly) addDetail(raw json.RawMessage) {
	fragment := gjson.ParseBytes(raw)
	next := &partialDetail{index: fragment.Get("index").Raw, fields: map[string]json.RawMessage{}}
	switch fragment.Get("type").Str {
	case "reasoning.text":
		next.field = "text"
	case "reasoning.summary":
		next.field = "summary"
	}
	for name, value := range fragment.ForEach {
		if name.Str == next.field {
			next.text = []byte(value.Str)
		} else if value.String() != "" {
			next.fields[name.Str] = []byte(value.Raw)
		}
	}
	if n := len(a.details); n > 0 && next.field != "" {
		// A signature closes a detail.
		if last := a.details[n-1]; last.field == next.field && last.index == next.index && last.fields["signature"] == nil {
			a.size += len(next.text)
			last.text = append(last.text, next.text...)
			for name, value := range next.fields {
				if last.fields[name] == nil {
					a.size += len(name)
				}
				a.size, last.fields[name] = a.size+len(value)-len(last.fields[name]), value
			}
			return
		}
	}
	a.size += len(raw)
	a.details = append(a.details, next)
}

func (d *partialDetail) whole() json.RawMessage {
	if d.field != "" {
		d.fields[d.field], _ = json.Marshal(string(d.text))
	}
	raw, _ := json.Marshal(d.fields) // every value has been parsed as JSON
	return raw
}
