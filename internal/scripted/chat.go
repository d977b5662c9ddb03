package scripted

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/sashabaranov/go-openai"
)

func decodeChat(r *request, body []byte) error {
	var sent struct {
		Model    string
		Stream   bool
		Messages []struct {
			Role       string
			Content    content
			Reasoning  string            `json:"reasoning_content"`
			ToolCalls  []openai.ToolCall `json:"tool_calls"`
			ToolCallID string            `json:"tool_call_id"`
		}
		Tools []struct{ Function struct{ Name string } }
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return err
	}
	r.model, r.stream = sent.Model, sent.Stream
	if sent.Tools != nil {
		r.tools = []string{}
	}
	for _, t := range sent.Tools {
		r.tools = append(r.tools, t.Function.Name)
	}
	for i, in := range sent.Messages {
		m := message{role: in.Role, answers: in.ToolCallID, thought: in.Reasoning}
		if err := in.Content.addTo(&m, "text", "image_url"); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		} else if m.images > 0 && m.role != user {
			return fmt.Errorf("message %d: only a user's message may hold images", i)
		}
		for _, c := range in.ToolCalls {
			m.calls = append(m.calls, sentCall{c.ID, c.Function.Name, c.Function.Arguments})
		}
		r.messages = append(r.messages, m)
	}
	return nil
}

// streamChat writes a reply. In each format, call ids restart in each reply, as some providers' do.
func streamChat(w io.Writer, s *step, _ string) {
	const delta = "data: {\"choices\":[{\"index\":0,\"delta\":{%s}}]}\n\n"
	for piece := range pieces(s.thought) {
		fmt.Fprintf(w, delta, `"reasoning_content":`+string(piece))
	}
	for piece := range pieces(s.text) {
		fmt.Fprintf(w, delta, `"content":`+string(piece))
	}
	for i, c := range s.calls {
		fmt.Fprintf(w, delta, fmt.Sprintf(`"tool_calls":[{"index":%d,"id":"c%d","type":"function","function":{"name":%s}}]`, i, i, quote(c.tool)))
		fmt.Fprintf(w, delta, fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, quote(c.arguments)))
	}
	if s.cut {
		return
	}
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`+"\n\n", s.finish("stop", "tool_calls", "length"))
	fmt.Fprintf(w, `data: {"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}}`+"\n\n",
		s.usage.input, s.usage.output, s.usage.cached)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// finish picks among a format's words for how a reply ends.
func (s *step) finish(said, called, limited string) string {
	if s.length {
		return limited
	} else if len(s.calls) > 0 {
		return called
	}
	return said
}
