package providers

import (
	"fmt"
	"strings"

	"github.com/goccy/go-json"

	"orkas/events"
)

// The limits on one reply, far above what any model writes.
const (
	maxReplyBytes = 4 << 20
	maxReplyCalls = 1024
	maxReplyParts = 4 * maxReplyCalls
)

// assembly gathers the events of one reply.
type assembly struct {
	onDelta func(Delta)
	// spoke is set once onDelta has been called, and ended by the stream's last event.
	spoke, ended bool

	text, thought strings.Builder
	calls         []*partialCall
	blocks        []*partialBlock
	details       []*partialDetail
	memo          memo
	finish        string
	usage         *events.Usage
	// size counts the reply's bytes, of which previewed will come again in a whole item.
	size, previewed int
	// chunk is room to decode into, which saves an allocation for each token.
	chunk chatChunk
}

type partialCall struct {
	id, name  string
	index     *int
	arguments []byte
}

func (a *assembly) emit(delta Delta) {
	a.spoke = true
	a.onDelta(delta)
}

func (a *assembly) say(text string) {
	if text != "" {
		a.size += len(text)
		a.text.WriteString(text)
		a.emit(Delta{Text: text})
	}
}

func (a *assembly) think(text string) {
	if text != "" {
		a.size += len(text)
		a.thought.WriteString(text)
		a.emit(Delta{Reasoning: text})
	}
}

func (a *assembly) argue(call *partialCall, fragment string) {
	a.size += len(fragment)
	call.arguments = append(call.arguments, fragment...)
	a.emit(Delta{})
}

func (a *assembly) excess() error {
	if a.size <= maxReplyBytes && len(a.calls) <= maxReplyCalls && len(a.blocks)+len(a.details)+len(a.memo.Parts) <= maxReplyParts {
		return nil
	}
	return errExcess()
}

func errExcess() error {
	return &Error{Class: Excess, Message: fmt.Sprintf(
		"the reply is past the limit of %d MiB or %d tool calls: ask for the work in smaller parts", maxReplyBytes>>20, maxReplyCalls)}
}

// decodeEvent takes an event that it cannot read for a stream that broke off.
func decodeEvent[T any](data []byte, event *T) error {
	if events.Crowded(data) {
		return errExcess()
	} else if json.Unmarshal(data, event) != nil {
		return &Error{Class: Network, Message: "the stream has a broken event: " + string(data)}
	}
	return nil
}

func isSet(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

func (a *assembly) result(origin string) (reply Reply, err error) {
	switch a.finish {
	case "abort", "error", "network_error", "insufficient_system_resource", "schema_enforcement_failed":
		return Reply{}, &Error{Class: Overload, Message: "the provider gave up on the reply (" + a.finish + ")"}
	case "content_filter", "refusal", "sensitive":
		return Reply{}, &Error{Class: Policy, Message: "the provider's content filter stopped the reply (" + a.finish + ")"}
	case "model_context_window_exceeded":
		return Reply{}, &Error{Class: Overflow, Message: "the context window filled up during the reply (" + a.finish + ")"}
	case "length", "max_tokens", "max_output_tokens", "pause_turn":
		reply.Cut = true
	}
	reply.Text, reply.Usage = a.text.String(), a.usage
	for _, call := range a.calls {
		reply.Calls = append(reply.Calls, events.Call{ID: call.id, Tool: call.name, Arguments: string(call.arguments)})
	}
	for _, block := range a.blocks {
		a.memo.Parts = block.appendTo(a.memo.Parts)
	}
	for _, detail := range a.details {
		a.memo.Details = append(a.memo.Details, detail.whole())
	}
	reply.Reasoning, err = a.memo.reasoning(origin, a.thought.String())
	return reply, err
}
