package scripted

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const maxCacheMarkers = 4

func decodeAnthropic(r *request, body []byte) error {
	var sent struct {
		Model     string
		Stream    bool
		MaxTokens int `json:"max_tokens"`
		System    content
		Messages  []struct {
			Role    string
			Content content
		}
		Tools []struct {
			Name   string
			Schema json.RawMessage `json:"input_schema"`
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return err
	} else if sent.MaxTokens < 1 || r.header.Get("Anthropic-Version") == "" {
		return errors.New("a request needs max_tokens and the anthropic-version header")
	} else if bytes.Count(body, []byte(`"cache_control":{`)) > maxCacheMarkers {
		return errors.New("too many blocks have cache_control")
	}
	r.model, r.stream = sent.Model, sent.Stream
	if sent.Tools != nil {
		r.tools = []string{}
	}
	for _, t := range sent.Tools {
		if r.tools = append(r.tools, t.Name); t.Schema == nil {
			return fmt.Errorf("the tool %q lacks input_schema", t.Name)
		}
	}
	err := r.addBlocks("system", sent.System)
	for i, m := range sent.Messages {
		switch {
		case err != nil:
		case len(m.Content) == 0:
			err = fmt.Errorf("message %d has empty content", i)
		case m.Role != []string{user, assistant}[i%2]:
			err = fmt.Errorf("message %d: roles must alternate, and the user's comes first", i)
		case m.Role == user:
			err = r.addBlocks(user, m.Content)
		default:
			err = r.addReply(m.Content)
		}
	}
	return err
}

// addBlocks makes a message of each result, and of each text with the images after it.
func (r *request) addBlocks(role string, blocks content) error {
	for i, b := range blocks {
		inner := content{b}
		if b.Type == "tool_result" {
			r.messages, inner = append(r.messages, message{role: tool, answers: b.ToolUseID}), b.Content
		} else if b.Type != "image" || i == 0 {
			r.messages = append(r.messages, message{role: role})
		}
		if err := inner.addTo(&r.messages[len(r.messages)-1], "text", "image"); err != nil {
			return err
		}
	}
	return nil
}

func (r *request) addReply(blocks content) error {
	m := message{role: assistant}
	for i, b := range blocks {
		switch {
		case b.Type == "thinking" && (i == len(blocks)-1 || b.Signature == "" || b.CacheControl != nil):
			return errors.New("a thinking block needs a signature, no cache_control and a block after it")
		case b.Type == "thinking":
			m.thought, m.signature = b.Thinking, b.Signature
		case b.Type == "tool_use" && (!toolName.MatchString(b.ID) || !bytes.HasPrefix(b.Input, []byte("{"))):
			return fmt.Errorf("tool_use %q needs an id of letters, digits, _ and -, and an object as its input", b.ID)
		case b.Type == "tool_use":
			m.calls = append(m.calls, sentCall{b.ID, b.Name, string(b.Input)})
		default:
			if err := (content{b}).addTo(&m, "text", ""); err != nil {
				return err
			}
		}
	}
	r.messages = append(r.messages, m)
	return nil
}

func streamAnthropic(w io.Writer, s *step, signature string) {
	index := 0
	block := func(start, delta, text string) {
		at := fmt.Sprintf(`"index":%d`, index)
		sendEvent(w, "content_block_start", at+`,"content_block":{`+start+"}")
		for piece := range pieces(text) {
			sendEvent(w, "content_block_delta", at+`,"delta":{`+delta+string(piece)+"}")
		}
		if index == 0 && signature != "" {
			sendEvent(w, "content_block_delta", at+`,"delta":{"type":"signature_delta","signature":"`+signature+`"}`)
		}
		sendEvent(w, "content_block_stop", at)
		index++
	}
	sendEvent(w, "message_start", fmt.Sprintf(`"message":{"role":"assistant","content":[],"usage":{"input_tokens":%d,"cache_read_input_tokens":%d}}`,
		s.usage.input-s.usage.cached, s.usage.cached))
	if s.thought != "" {
		block(`"type":"thinking","thinking":""`, `"type":"thinking_delta","thinking":`, s.thought)
	}
	if s.text != "" {
		block(`"type":"text","text":""`, `"type":"text_delta","text":`, s.text)
	}
	for i, c := range s.calls {
		block(fmt.Sprintf(`"type":"tool_use","id":"c%d","name":%s,"input":{}`, i, quote(c.tool)), `"type":"input_json_delta","partial_json":`, c.arguments)
	}
	if s.cut {
		return
	}
	sendEvent(w, "message_delta", fmt.Sprintf(`"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`,
		s.finish("end_turn", "tool_use", "max_tokens"), s.usage.output))
	fmt.Fprint(w, "event: message_stop\ndata: {\"type\":\"message_stop\"}\n\n")
}
