package providers

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"orkas/events"
)

// history encodes each message once, so that a step costs what it adds to the
// context and the request's prefix stays the same to the byte.
type history struct {
	endpoint Endpoint
	origin   string
	dialect  dialect
	habits
	// restarting is set from a refusal of our reasoning until a reply that records it has joined the history.
	restarting bool

	tools []ToolSpec
	// encoded is never overwritten: an abandoned request may still be reading it.
	encoded []byte
	marks   []mark
	progress
	err error
}

// mark is where a message ends in the encoding, and how things stood there.
type mark struct {
	message *Message
	end     int
	progress
}

// progress is what the encoding of a message needs to know of those before it.
type progress struct {
	// role is that of the last message written.
	role Role
	// replayed and pictured say whether any reasoning, or any image, has been written.
	replayed, pictured bool
	// digest covers encoded[:digested], for a bound model.
	digest   [sha256.Size]byte
	digested int
	// unanswered counts the last reply's calls that still lack a result, and held are the images of those that have one.
	unanswered int
	held       []events.Image
}

// encode returns the request's tools and messages as the fields of a JSON object, in pieces.
func (h *history) encode(request Request) ([][]byte, error) {
	messages, kept := request.Messages, 0
	if slices.EqualFunc(request.Tools, h.tools, sameTool) {
		for kept < min(len(messages), len(h.marks)) && messages[kept] == h.marks[kept].message {
			kept++
		}
	}
	h.rewind(kept)

	// Reasoning from before a refusal stays out for good, in a later process too.
	restart := 0
	for i := kept; i < len(messages); i++ {
		if h.restartsAt(messages[i]) {
			restart = i
		}
	}
	if h.restarting && kept > 0 && restart > 0 {
		h.restarting = false
	} else if h.restarting {
		restart = len(messages)
	}
	if restart > 0 && h.replayed {
		h.rewind(0)
	}

	if len(h.marks) == 0 {
		h.tools = slices.Clone(request.Tools)
		h.dialect.begin(h, h.tools)
	}
	for i := len(h.marks); i < len(messages); i++ {
		h.add(messages[i], i >= restart)
	}
	if !h.awaitsReply() {
		h.add(&Message{Role: User, Text: goOn}, false)
	}
	if err := h.err; err != nil {
		h.rewind(0)
		return nil, fmt.Errorf("cannot encode the request: %w", err)
	}
	return h.dialect.end(h), nil
}

func sameTool(a, b ToolSpec) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
}

// rewind forgets all but the first n messages.
func (h *history) rewind(n int) {
	if n == 0 {
		h.encoded, h.marks, h.progress, h.err = nil, nil, progress{}, nil
	} else if last := h.marks[n-1]; n < len(h.marks) {
		h.encoded, h.marks, h.progress = slices.Clip(h.encoded[:last.end]), h.marks[:n], last.progress
	}
}

func (h *history) add(m *Message, withReasoning bool) {
	h.repair(m, withReasoning)
	h.marks = append(h.marks, mark{m, len(h.encoded), h.progress})
}

func (h *history) put(t turn) {
	h.dialect.put(h, t)
	h.role = t.role
	if h.bound {
		sum := sha256.New()
		sum.Write(h.digest[:])
		sum.Write(h.encoded[h.digested:])
		h.digest, h.digested = [sha256.Size]byte(sum.Sum(nil)), len(h.encoded)
	}
}

// prefix identifies all that has been written, if the model is bound to it.
func (h *history) prefix() string {
	if !h.bound {
		return ""
	}
	return hex.EncodeToString(h.digest[:16])
}

func (h *history) write(text string) { h.encoded = append(h.encoded, text...) }

// writeItem adds an item to the array that is open.
func writeItem[T any](h *history, item T) {
	raw, err := json.Marshal(item)
	if err != nil {
		h.err = err
	}
	if h.encoded[len(h.encoded)-1] != '[' {
		h.write(",")
	}
	h.encoded = append(h.encoded, raw...)
}

// writeTools writes the tools field, if there are any.
func (h *history) writeTools(tools []ToolSpec, shape func(toolFields) toolFields) {
	if len(tools) == 0 {
		return
	}
	h.write(`"tools":[`)
	for _, spec := range tools {
		schema := spec.Schema
		if len(schema) == 0 {
			schema = []byte(`{"type":"object","properties":{}}`)
		}
		writeItem(h, shape(toolFields{Name: spec.Name, Description: spec.Description, Parameters: schema}))
	}
	h.write("],")
}

// toolFields is a tool in any of the formats, each of which sets a few.
type toolFields struct {
	Type        string          `json:"type,omitempty"`
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
	Strict      *bool           `json:"strict,omitempty"`
	Function    *toolFields     `json:"function,omitempty"`
}

// withCacheMarkers returns the encoding with a marker on the system prompt,
// the last request's end and this one's. The second is there because a marker
// looks back only 20 blocks. A message's last block closes inset bytes from its end.
func (h *history) withCacheMarkers(inset int) (pieces [][]byte) {
	var ends []int
	if n := slices.IndexFunc(h.marks, func(m mark) bool { return m.role != System }); n > 0 {
		ends = append(ends, h.marks[n-1].end)
	}
	for i := len(h.marks) - 1; i > 0; i-- {
		if before := h.marks[i-1]; h.marks[i].role == Assistant && (before.role == User || before.role == Tool) {
			ends = append(ends, before.end)
			break
		}
	}
	from := 0
	for _, end := range append(ends, len(h.encoded)) {
		pieces = append(pieces, h.encoded[from:end-inset], []byte(`,"cache_control":{"type":"ephemeral"}`))
		from = end - inset
	}
	return append(pieces, h.encoded[from:])
}
