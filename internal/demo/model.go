package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"orkas/events"
	"orkas/internal/config"
)

const maxRequestBytes = 64 << 20

// model serves the story as Chat Completions. A reply depends on its request
// alone, so a conversation can be forked or resumed, and several can run at once.
type model struct {
	team config.Team
	// pause comes before each word.
	pause func(ctx context.Context, word string)
}

type message struct {
	Role    string
	Content content
	Calls   []struct{} `json:"tool_calls"`
}

// content is a message's text, which comes in parts when it has images.
type content string

// UnmarshalJSON implements json.Unmarshaler.
func (c *content) UnmarshalJSON(raw []byte) error {
	if raw[0] != '[' {
		return json.Unmarshal(raw, (*string)(c))
	}
	var parts []struct{ Text content }
	err := json.Unmarshal(raw, &parts)
	for _, part := range parts {
		*c += part.Text
	}
	return err
}

func (m model) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /demo/models", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data":[{"id":"scripted"}]}`) })
	mux.HandleFunc("POST /demo/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Messages []message }
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&request); err != nil || len(request.Messages) == 0 {
			http.Error(w, "the demo's model takes a list of messages, of up to 64 MiB: start a new conversation", http.StatusBadRequest)
			return
		}
		m.stream(r.Context(), w, next(m.agent(string(request.Messages[0].Content)), request.Messages[1:]))
	})
	return mux
}

// agent tells who is asking from the system prompt. It is empty for an agent that the user has added or changed.
func (m model) agent(prompt string) string {
	for _, member := range m.team {
		if strings.HasPrefix(prompt, strings.TrimSpace(member.Prompt)) {
			return member.Name
		}
	}
	if strings.HasPrefix(prompt, "You are the commander") {
		return events.Commander
	}
	return ""
}

func (m model) stream(ctx context.Context, w http.ResponseWriter, r reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choice string, args ...any) {
		fmt.Fprintf(w, `data: {"choices":[{"index":0,`+choice+"}]}\n\n", args...)
		_ = http.NewResponseController(w).Flush() // ctx ends if the reader has gone
	}
	for _, part := range [][2]string{{"reasoning_content", r.thought}, {"content", r.text}} {
		for word := range strings.SplitAfterSeq(part[1], " ") {
			if m.pause(ctx, word); ctx.Err() != nil {
				return
			}
			send(`"delta":{%q:%s}`, part[0], encode(word))
		}
	}
	finish := "stop"
	if r.tool != "" {
		finish = "tool_calls"
		send(`"delta":{"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}]}`, events.NewID(), r.tool, encode(r.arguments))
	}
	send(`"delta":{},"finish_reason":%q`, finish)
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

// encode is for strings and for maps and lists of them, which cannot fail.
func encode[Value any](value Value) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}
