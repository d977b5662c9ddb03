package providers

import (
	"cmp"
	"encoding/json"
	"slices"

	"orkas/events"
)

type anthropicEvent struct {
	Type    string           `json:"type"`
	Index   int              `json:"index"`
	Block   anthropicContent `json:"content_block"`
	Delta   anthropicContent `json:"delta"`
	Usage   *anthropicUsage  `json:"usage"`
	Error   json.RawMessage  `json:"error"`
	Message struct {
		Usage *anthropicUsage `json:"usage"`
	} `json:"message"`
}

// anthropicContent is the start of a block, or a delta of a block or of the message.
type anthropicContent struct {
	Type        string          `json:"type"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	Signature   string          `json:"signature"`
	Data        string          `json:"data"`
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Input       json.RawMessage `json:"input"`
	PartialJSON string          `json:"partial_json"`
	StopReason  string          `json:"stop_reason"`
}

type anthropicUsage struct {
	Uncached int `json:"input_tokens"`
	Read     int `json:"cache_read_input_tokens"`
	Written  int `json:"cache_creation_input_tokens"`
	Output   int `json:"output_tokens"`
}

// report takes counts that are running totals, of which an event may leave out any.
func (u *anthropicUsage) report(a *assembly) {
	if u == nil || *u == (anthropicUsage{}) {
		return
	}
	old := cmp.Or(a.usage, &events.Usage{})
	read, written := cmp.Or(u.Read, old.CachedTokens), cmp.Or(u.Written, old.CacheWriteTokens)
	a.usage = &events.Usage{
		InputTokens:  cmp.Or(u.Uncached, old.InputTokens-old.CachedTokens-old.CacheWriteTokens) + read + written,
		OutputTokens: cmp.Or(u.Output, old.OutputTokens), CachedTokens: read, CacheWriteTokens: written,
	}
}

// partialBlock is a content block as it arrives.
type partialBlock struct {
	index               int
	kind, data          string
	length              int
	thinking, signature []byte
	call                *partialCall
}

func (anthropicDialect) read(a *assembly, data []byte) error {
	var e anthropicEvent
	if err := decodeEvent(data, &e); err != nil {
		return err
	} else if isSet(e.Error) {
		return newFailure(0, nil, data)
	}
	switch e.Type {
	case "message_start":
		e.Message.Usage.report(a)
	case "content_block_start":
		block := &partialBlock{index: e.Index, kind: e.Block.Type, data: e.Block.Data}
		a.blocks = append(a.blocks, block)
		a.size += len(block.kind) + len(block.data) + len(e.Block.ID) + len(e.Block.Name)
		if block.kind == "tool_use" {
			block.call = &partialCall{id: e.Block.ID, name: e.Block.Name}
			a.calls = append(a.calls, block.call)
			// Anthropic starts with {} and streams the input, but some gateways give it whole here.
			if isSet(e.Block.Input) && string(e.Block.Input) != "{}" {
				e.Block.PartialJSON = string(e.Block.Input)
			}
		}
		block.add(a, &e.Block)
	case "content_block_delta":
		for _, block := range slices.Backward(a.blocks) {
			if block.index == e.Index {
				block.add(a, &e.Delta)
				return nil
			}
		}
		return &Error{Class: Network, Message: "the stream continues a block that it never began"}
	case "message_delta":
		e.Usage.report(a)
		a.finish = cmp.Or(e.Delta.StopReason, a.finish)
	case "message_stop":
		a.ended = true
	}
	return nil
}

func (b *partialBlock) add(a *assembly, content *anthropicContent) {
	a.say(content.Text)
	a.think(content.Thinking)
	a.size += len(content.Signature)
	b.length += len(content.Text)
	b.thinking, b.signature = append(b.thinking, content.Thinking...), append(b.signature, content.Signature...)
	if b.call != nil {
		a.argue(b.call, content.PartialJSON)
	}
}

func (b *partialBlock) appendTo(parts []part) []part {
	thought := map[string]string{"type": b.kind}
	switch b.kind {
	case "text":
		return append(parts, part{Kind: textPart, Length: b.length})
	case "tool_use":
		return append(parts, part{Kind: callPart})
	case "thinking":
		thought["thinking"], thought["signature"] = string(b.thinking), string(b.signature)
	case "redacted_thinking":
		thought["data"] = b.data
	default:
		return parts
	}
	raw, _ := json.Marshal(thought) // strings always encode
	return append(parts, part{Kind: thoughtPart, Thought: raw})
}
