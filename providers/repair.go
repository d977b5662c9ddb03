package providers

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"orkas/events"
)

// What stands in for things that a provider insists on, or cannot take.
const (
	nothing      = "(empty)"
	goOn         = "(continue)"
	acknowledged = "(noted)"
	imageLeftOut = "[an image was left out: this model cannot take it]"
)

// The longest call id and tool name that every provider takes.
const (
	maxCallID   = 40
	maxToolName = 64
)

// turn is a message in a form that providers accept, since one that they
// reject would be replayed, and rejected, in every later request.
type turn struct {
	role Role
	// text is empty only in a reply that has calls.
	text   string
	images []events.Image
	callID string

	calls []events.Call
	// reasoning and memo are empty unless they are to be sent back.
	reasoning string
	memo      memo
}

// repair writes m, after whatever must come between it and the message before.
func (h *history) repair(m *Message, withReasoning bool) {
	t := turn{role: m.Role, text: m.Text}
	if isBlank(t.text) {
		t.text = ""
	}
	if m.Role == Assistant {
		h.repairReply(m, t, withReasoning)
		return
	}
	if m.Role == System && t.text == "" {
		return
	} else if m.Role == System && h.role != "" && h.role != System {
		t.role = User // many servers take a system message only at the start
	}
	if len(m.Images) > 0 && (h.blind || h.unseen[m] || h.endpoint.Facts().Blind) {
		t.text = strings.TrimLeft(t.text+strings.Repeat("\n"+imageLeftOut, len(m.Images)), "\n")
	} else if len(m.Images) > 0 {
		t.images, h.pictured = m.Images, true
	}
	if t.text == "" && len(t.images) > 0 {
		t.text = "(image)"
	} else if t.text == "" {
		t.text = nothing
	}
	if t.role == Tool {
		t.callID = h.callID(m.CallID)
		h.unanswered--
	} else if h.alternates && h.awaitsReply() {
		h.put(turn{role: Assistant, text: acknowledged})
	}
	h.put(t)
}

func (h *history) repairReply(m *Message, t turn, withReasoning bool) {
	if t.text == "" && len(m.Calls) == 0 {
		return
	}
	if !h.awaitsReply() {
		h.put(turn{role: User, text: goOn})
	}
	for _, call := range m.Calls {
		arguments := strings.ToValidUTF8(call.Arguments, "\ufffd")
		if !strings.HasPrefix(strings.TrimSpace(arguments), "{") || !json.Valid([]byte(arguments)) {
			arguments = "{}"
		}
		t.calls = append(t.calls, events.Call{ID: h.callID(call.ID), Tool: plainName(call.Tool, maxToolName), Arguments: arguments})
	}
	if withReasoning {
		h.recall(m.Reasoning, &t)
	}
	h.unanswered = len(t.calls)
	h.put(t)
}

func (h *history) awaitsReply() bool { return h.role == User || h.role == Tool }

func (h *history) callID(id string) string {
	if h.ownIDs && id != "" {
		return id
	}
	return plainName(id, maxCallID)
}

// Plain keeps the characters that every model API takes in a name, and has filler for each other.
func Plain(name string, filler rune) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-' {
			return r
		}
		return filler
	}, name)
}

// plainName returns name if it has only letters, digits, _ and -, and otherwise
// one that has, with a checksum to keep it apart from others.
func plainName(name string, limit int) string {
	plain := Plain(name, '_')
	if plain == name && name != "" && len(name) <= limit {
		return name
	}
	sum := fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(name)))
	return plain[:min(len(plain), limit-len(sum))] + sum
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func dataURL(image events.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Content)
}

// layout returns a reply's parts in the order in which the model wrote them,
// with their text and calls filled in. It neither ends in reasoning nor has blank text.
func (t *turn) layout() (parts []part) {
	written := t.memo.Parts
	if len(written) == 0 {
		written = append([]part{{Kind: textPart}}, slices.Repeat([]part{{Kind: callPart}}, len(t.calls))...)
	}
	length := 0
	for _, p := range written {
		length += p.Length
	}
	text, calls, intact := t.text, t.calls, length == len(t.text)
	for _, p := range written {
		switch p.Kind {
		case textPart:
			if !intact {
				p.Length = len(text)
			}
			if p.text, text = text[:p.Length], text[p.Length:]; isBlank(p.text) {
				continue
			}
		case callPart:
			p.call, calls = calls[0], calls[1:]
		}
		parts = append(parts, p)
	}
	for len(parts) > 0 && parts[len(parts)-1].Kind == thoughtPart {
		parts = parts[:len(parts)-1]
	}
	return parts
}
