package scripted

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

type responsesItem struct {
	Type, ID, Role, Name, Arguments string
	CallID                          string `json:"call_id"`
	Encrypted                       string `json:"encrypted_content"`
	Content, Output, Summary        content
}

func decodeResponses(r *request, body []byte) error {
	var sent struct {
		Model     string
		Stream    bool
		Store     *bool
		MaxOutput *int `json:"max_output_tokens"`
		Input     []responsesItem
		Tools     []struct {
			Name   string
			Strict *bool
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return err
	} else if sent.Store == nil || *sent.Store {
		return errors.New("this server stores nothing, so store must be false")
	} else if sent.MaxOutput != nil && *sent.MaxOutput < 16 {
		return errors.New("max_output_tokens is below its minimum")
	}
	r.model, r.stream = sent.Model, sent.Stream
	if sent.Tools != nil {
		r.tools = []string{}
	}
	for _, t := range sent.Tools {
		if r.tools = append(r.tools, t.Name); t.Strict == nil {
			return fmt.Errorf("the tool %q lacks strict", t.Name)
		}
	}
	for i, item := range sent.Input {
		if item.Type == "reasoning" && (i+1 == len(sent.Input) || sent.Input[i+1].ID == "") {
			return fmt.Errorf("item %q of type reasoning was provided without its required following item", item.ID)
		} else if err := r.addItem(item); err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
	}
	return nil
}

// addItem gathers the adjacent items of a reply into one message.
func (r *request) addItem(item responsesItem) error {
	m := message{role: cmp.Or(item.Role, assistant), answers: item.CallID}
	if item.Type == "function_call_output" {
		m.role, item.Content = tool, item.Output
	}
	if n := len(r.messages); n == 0 || m.role != assistant || r.messages[n-1].role != assistant {
		r.messages = append(r.messages, m)
	}
	last := &r.messages[len(r.messages)-1]
	switch {
	case m.role != assistant:
		return item.Content.addTo(last, "input_text", "input_image")
	case item.Type == "reasoning":
		last.signature = cmp.Or(item.Encrypted, "missing")
		for _, summary := range item.Summary {
			last.thought += summary.Text
		}
		return nil
	case strings.HasSuffix(item.ID, reasoned) && last.signature == "":
		return fmt.Errorf("%q was provided without its required reasoning item", item.ID)
	case item.Type == "function_call":
		last.calls = append(last.calls, sentCall{item.CallID, item.Name, item.Arguments})
		return nil
	}
	return item.Content.addTo(last, "output_text", "")
}

// reasoned ends the id of an item that follows reasoning.
const reasoned = "_reasoned"

func streamResponses(w io.Writer, s *step, signature string) {
	index, suffix := 0, ""
	item := func(head, deltaType, text, tail string) {
		at := fmt.Sprintf(`"output_index":%d`, index)
		sendEvent(w, "response.output_item.added", at+`,"item":{`+head+"}")
		for piece := range pieces(text) {
			sendEvent(w, "response."+deltaType+".delta", at+`,"delta":`+string(piece))
		}
		sendEvent(w, "response.output_item.done", at+`,"item":{`+head+","+fmt.Sprintf(tail, quote(text))+"}")
		index++
	}
	sendEvent(w, "response.created", `"response":{"status":"in_progress","error":null,"usage":null}`)
	if s.thought != "" {
		suffix = reasoned
		item(`"type":"reasoning","id":"rs_`+digest(signature)+`"`, "reasoning_summary_text", s.thought,
			`"summary":[{"type":"summary_text","text":%s}],"encrypted_content":"`+signature+`"`)
	}
	if s.text != "" {
		item(`"type":"message","role":"assistant","id":"msg`+suffix+`"`, "output_text", s.text, `"content":[{"type":"output_text","text":%s}]`)
	}
	for i, c := range s.calls {
		item(fmt.Sprintf(`"type":"function_call","id":"fc_%d%s","call_id":"c%d","name":%s`, i, suffix, i, quote(c.tool)),
			"function_call_arguments", c.arguments, `"arguments":%s`)
	}
	if s.cut {
		return
	}
	status := s.finish("completed", "completed", "incomplete")
	sendEvent(w, "response."+status, fmt.Sprintf(
		`"response":{"status":%q,"incomplete_details":%s,"usage":{"input_tokens":%d,"output_tokens":%d,"input_tokens_details":{"cached_tokens":%d}}}`,
		status, s.finish("null", "null", `{"reason":"max_output_tokens"}`), s.usage.input, s.usage.output, s.usage.cached))
}
