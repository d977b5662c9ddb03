package providers

import (
	"encoding/json"
	"strings"

	"orkas/events"
)

// memo is the Opaque part of an events.Reasoning. Journals keep it, so its
// fields keep their meaning. It knows a reply's calls by position, since the
// engine may change their ids.
type memo struct {
	// Restart says that all reasoning before this reply was left out. It comes first, for restartsAt.
	Restart bool `json:"restart,omitempty"`
	// Prefix identifies the request that a bound model answered.
	Prefix string `json:"prefix,omitempty"`
	// Parts is the order of an Anthropic or Responses reply.
	Parts []part `json:"parts,omitempty"`

	// Field is the one in which a Chat server sent the text.
	Field string `json:"field,omitempty"`
	// Details is OpenRouter's reasoning_details.
	Details []json.RawMessage `json:"details,omitempty"`
	// Extras is each call's extra_content, where Gemini puts its signature.
	Extras map[int]json.RawMessage `json:"extras,omitempty"`
}

type partKind string

const (
	thoughtPart partKind = "thought"
	textPart    partKind = "text"
	callPart    partKind = "call"
)

// part is one block or item of a reply.
type part struct {
	Kind partKind `json:"kind"`
	// Thought is the whole block or item, as it is sent back.
	Thought json.RawMessage `json:"thought,omitempty"`
	// Length is this part's share of the reply's text, in bytes.
	Length int `json:"length,omitempty"`
	// ID and Phase are a Responses item's.
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`

	text string
	call events.Call
}

// reasoning returns what is to be stored with a reply, or nil if there is nothing.
func (m memo) reasoning(origin, text string) (*events.Reasoning, error) {
	needed := m.Restart || text != "" || len(m.Details) > 0 || len(m.Extras) > 0
	thought := false
	for i, p := range m.Parts {
		thought = thought || p.Kind == thoughtPart
		needed = needed || thought || p.Phase != ""
		if !thought {
			m.Parts[i].ID = "" // an id serves only to tie an item to the reasoning before it
		}
	}
	if !needed {
		return nil, nil
	}
	opaque, err := json.Marshal(m)
	return &events.Reasoning{Origin: origin, Text: text, Opaque: string(opaque)}, err
}

func (h *history) restartsAt(m *Message) bool {
	return m.Reasoning != nil && m.Reasoning.Origin == h.origin && strings.HasPrefix(m.Reasoning.Opaque, `{"restart":true`)
}

// recall gives t its reasoning if this endpoint wrote it and can still take it back.
func (h *history) recall(r *events.Reasoning, t *turn) {
	var m memo
	if r == nil || r.Origin != h.origin || json.Unmarshal([]byte(r.Opaque), &m) != nil || h.bound && m.Prefix != h.prefix() {
		return
	}
	count := map[partKind]int{}
	for _, p := range m.Parts {
		count[p.Kind]++
	}
	// Parts go back all together or not at all.
	if len(m.Parts) > 0 && (count[callPart] != len(t.calls) || count[textPart] == 0 && t.text != "") {
		return
	}
	t.reasoning, t.memo, h.replayed = r.Text, m, true
}
