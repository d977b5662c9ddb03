package providers

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"orkas/events"
)

const stubKey = "sk-0123456789"

var (
	greeting = &Message{Role: User, Text: "go"}
	snapshot = events.Image{MediaType: "image/png", Content: []byte("\x89PNG\r\n\x1a\n")}
)

// speech writes the events of one format, as its vendor does.
type speech struct {
	format Format
	// start reports usage where the format has it first. The usage is always 10 in, of which 4 cached, and 2 out.
	start, stop, limited, filtered, overloaded string
	say, think                                 func(text string) string
	call                                       func(id, name, arguments string) string
}

func sse(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func chatDelta(delta string) string { return sse(`{"choices":[{"delta":` + delta + "}]}") }
func chatCalls(calls string) string { return chatDelta(`{"tool_calls":[` + calls + `]}`) }
func chatFinish(why string) string {
	return sse(`{"choices":[{"delta":{},"finish_reason":"` + why + `"}]}`)
}

func chatEnd(why string) string {
	return chatFinish(why) + sse(`{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4}}}`, "[DONE]")
}

func itemDone(item string) string {
	return sse(`{"type":"response.output_item.done","item":` + item + "}")
}

func responseEnd(status, why string) string {
	return sse(`{"type":"response.` + status + `","response":{"error":null,"incomplete_details":{"reason":"` + why +
		`"},"usage":{"input_tokens":10,"output_tokens":2,"input_tokens_details":{"cached_tokens":4}}}}`)
}

func contentBlock(start string, deltas ...string) string {
	stream := "event: content_block_start\n" + sse(`{"type":"content_block_start","index":0,"content_block":`+start+"}")
	for _, delta := range deltas {
		stream += sse(`{"type":"content_block_delta","index":0,"delta":` + delta + "}")
	}
	return stream + sse(`{"type":"content_block_stop","index":0}`, `{"type":"ping"}`)
}

func messageEnd(why string) string {
	return sse(`{"type":"message_delta","delta":{"stop_reason":"`+why+`"},"usage":{"output_tokens":2}}`, `{"type":"message_stop"}`)
}

var (
	chatSpeech = speech{
		format: Chat, stop: chatEnd("stop"), limited: chatEnd("length"), filtered: chatEnd("content_filter"),
		overloaded: sse(`{"error":{"message":"Overloaded","code":"server_is_overloaded"}}`),
		say:        func(text string) string { return chatDelta(`{"content":"` + text + `"}`) },
		think:      func(text string) string { return chatDelta(`{"reasoning_content":"` + text + `"}`) },
		call: func(id, name, arguments string) string {
			return chatCalls(fmt.Sprintf(`{"index":0,"id":%q,"function":{"name":%q,"arguments":%q}}`, id, name, arguments))
		},
	}
	responsesSpeech = speech{
		format: Responses, stop: responseEnd("completed", ""),
		limited: responseEnd("incomplete", "max_output_tokens"), filtered: responseEnd("incomplete", "content_filter"),
		overloaded: sse(`{"type":"response.failed","response":{"error":{"code":"server_is_overloaded","message":"Overloaded"}}}`),
		say: func(text string) string {
			return sse(`{"type":"response.output_text.delta","delta":"`+text+`"}`) +
				itemDone(`{"type":"message","id":"msg_1","content":[{"type":"output_text","text":"`+text+`"}]}`)
		},
		think: func(text string) string {
			return sse(`{"type":"response.reasoning_summary_text.delta","delta":"`+text+`"}`) +
				itemDone(`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"`+text+`"}`)
		},
		call: func(id, name, arguments string) string {
			return itemDone(fmt.Sprintf(`{"type":"function_call","id":"fc_1","call_id":%q,"name":%q,"arguments":%q}`, id, name, arguments))
		},
	}
	anthropicSpeech = speech{
		format: Anthropic, stop: messageEnd("end_turn"), limited: messageEnd("max_tokens"), filtered: messageEnd("refusal"),
		start:      sse(`{"type":"message_start","message":{"usage":{"input_tokens":6,"cache_read_input_tokens":4,"output_tokens":1}}}`),
		overloaded: "event: error\n" + sse(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`),
		say: func(text string) string {
			return contentBlock(`{"type":"text","text":""}`, `{"type":"text_delta","text":"`+text+`"}`)
		},
		think: func(text string) string {
			return contentBlock(`{"type":"thinking"}`, `{"type":"thinking_delta","thinking":"`+text+`"}`, `{"type":"signature_delta","signature":"sig"}`)
		},
		call: func(id, name, arguments string) string {
			return contentBlock(fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, name),
				fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, arguments))
		},
	}
	speeches = []speech{chatSpeech, responsesSpeech, anthropicSpeech}
)

// stub is a provider, and a wire to it.
type stub struct {
	testing.TB
	speech
	endpoint Endpoint
	wire     Wire
	// request is what ask sends, apart from its messages.
	request  Request
	streamed Delta

	mu      sync.Mutex
	handler http.HandlerFunc
	sent    []string
	header  http.Header
}

func onEachWire(t *testing.T, test func(*stub)) {
	for _, s := range speeches {
		t.Run(string(s.format), func(t *testing.T) { test(newStub(t, s)) })
	}
}

func newStub(t testing.TB, spoken speech) *stub {
	s := &stub{TB: t, speech: spoken}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !gjson.ValidBytes(body) {
			s.Errorf("sent invalid JSON: %s", body)
		}
		s.mu.Lock()
		s.sent, s.header, r.Body = append(s.sent, string(body)), r.Header, io.NopCloser(bytes.NewReader(body))
		handler := s.handler
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	s.endpoint = Endpoint{Format: spoken.format, Model: "m", BaseURL: server.URL}
	s.streams(s.say("ok") + s.stop)
	return s.restart()
}

// restart makes a new wire, as a new process would.
func (s *stub) restart() *stub {
	s.wire = NewWire(s.endpoint)
	return s
}

func (s *stub) as(vendor, model string) *stub {
	s.endpoint.Vendor, s.endpoint.Model = vendor, model
	return s.restart()
}

func (s *stub) knowing(facts Facts) *stub {
	s.endpoint.Facts = func() Facts { return facts }
	return s.restart()
}

func (s *stub) serves(handler http.HandlerFunc) *stub {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler, s.sent = handler, nil
	return s
}

func (s *stub) streams(stream string) *stub { return s.answers(http.StatusOK, s.start+stream) }

func (s *stub) answers(status int, body string, header ...string) *stub {
	return s.serves(func(w http.ResponseWriter, _ *http.Request) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// refuses answers 400 to the requests that hold text, and others as before.
func (s *stub) refuses(text, message string) *stub {
	otherwise := s.handler
	return s.serves(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), text) {
			http.Error(w, fmt.Sprintf(`{"error":{"message":%q}}`, message), http.StatusBadRequest)
		} else {
			otherwise(w, r)
		}
	})
}

func (s *stub) try(messages ...*Message) (Reply, error) {
	s.streamed, s.request.Messages = Delta{}, append([]*Message{greeting}, messages...)
	if len(messages) > 0 && messages[0].Role == System {
		s.request.Messages = messages
	}
	return s.wire.Stream(s.Context(), stubKey, s.request, func(d Delta) {
		s.streamed = Delta{s.streamed.Text + d.Text, s.streamed.Reasoning + d.Reasoning}
	})
}

// ask sends the messages, after a greeting unless they start with a system prompt.
func (s *stub) ask(messages ...*Message) Reply {
	s.Helper()
	reply, err := s.try(messages...)
	if err != nil {
		s.Fatal(err)
	}
	return reply
}

// step returns the messages with the reply to them, and a result for each of its calls.
func (s *stub) step(messages ...*Message) []*Message {
	s.Helper()
	reply := s.ask(messages...)
	messages = append(messages, &Message{Role: Assistant, Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning})
	for _, call := range reply.Calls {
		messages = append(messages, &Message{Role: Tool, CallID: call.ID, Text: "result"})
	}
	return messages
}

func (s *stub) fails(class Class, text string, messages ...*Message) Error {
	s.Helper()
	reply, err := s.try(messages...)
	fault, ok := errors.AsType[*Error](err)
	if !ok || fault.Class != class || !strings.Contains(fault.Message, text) || reply.Text != "" || reply.Calls != nil {
		s.Fatalf("want class %d and %q, got %#v", class, text, err)
	}
	return *fault
}

func (s *stub) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sent
}

func (s *stub) last() string { return s.requests()[len(s.requests())-1] }

// holds checks the last request: for each text, or for its absence if it starts with !.
func (s *stub) holds(texts ...string) {
	s.Helper()
	for _, text := range texts {
		if bare, absent := strings.CutPrefix(text, "!"); strings.Contains(s.last(), bare) == absent {
			s.Errorf("want %s in %s", text, s.last())
		}
	}
}

func same[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %.500s, want %.500s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}
