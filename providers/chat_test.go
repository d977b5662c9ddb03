package providers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"orkas/events"
)

const key = "sk-0123456789"

var question = Request{Messages: []*Message{{Role: User, Text: "go"}}}

func serve(t testing.TB, handler http.HandlerFunc) *Chat {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return NewChat(Endpoint{Model: "m", BaseURL: server.URL, Key: key, KeyEnv: "THE_KEY"})
}

func delta(json string) string { return `data: {"choices":[{"delta":` + json + "}]}\n\n" }
func text(s string) string     { return delta(`{"content":"` + s + `"}`) }
func call(json string) string  { return delta(`{"tool_calls":[` + json + `]}`) }
func finish(why string) string {
	return `data: {"choices":[{"delta":{},"finish_reason":"` + why + "\"}]}\n\n"
}

const done = "data: [DONE]\n\n"

func TestStreamsAsServersReallySendThem(t *testing.T) {
	for name, test := range map[string]struct{ stream, want string }{
		"text":                  {text("a") + text("b") + finish("stop") + done, "ab [] 0"},
		"no finish reason":      {text("a") + done, "a [] 0"},
		"no [DONE]":             {text("a") + finish("stop"), "a [] 0"},
		"no last line end":      {text("a") + "data: [DONE]", "a [] 0"},
		"CRLF and no space":     {"data:{\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\r\n\r\ndata:[DONE]\r\n\r\n", "a [] 0"},
		"many keep-alives":      {strings.Repeat(": keepalive\n\n", 1000) + text("a") + done, "a [] 0"},
		"usage after the end":   {text("a") + finish("stop") + `data: {"choices":null,"usage":{"prompt_tokens":7}}` + "\n\n" + done, "a [] 7"},
		"a long line":           {text(strings.Repeat("a", 200_000)) + done, strings.Repeat("a", 200_000) + " [] 0"},
		"calls that end stop":   {call(`{"index":0,"id":"a","function":{"name":"f","arguments":null}}`) + finish("stop") + done, " [{a f }] 0"},
		"every index 0":         {call(`{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}`) + call(`{"index":0,"id":"b","function":{"name":"g","arguments":"{}"}}`) + done, " [{a f {}} {b g {}}] 0"},
		"no index":              {call(`{"id":"a","function":{"name":"f","arguments":"{\"p\":"}}`) + call(`{"function":{"arguments":"1}"}}`) + done, ` [{a f {"p":1}}] 0`},
		"one id for two calls":  {call(`{"index":0,"id":"a","function":{"name":"f"}},{"index":1,"id":"a","function":{"name":"g"}}`) + done, " [{a f } {a g }] 0"},
		"no id and no index":    {call(`{"function":{"name":"f","arguments":"{}"}},{"function":{"name":"g","arguments":"{}"}}`) + done, " [{ f {}} { g {}}] 0"},
		"a name in every chunk": {call(`{"index":0,"id":"a","function":{"name":"f","arguments":"{"}}`) + call(`{"index":0,"id":"a","function":{"name":"f","arguments":"}"}}`) + done, " [{a f {}}] 0"},
		"interleaved calls": {
			call(`{"index":0,"id":"a","function":{"name":"f","arguments":"{"}},{"index":1,"id":"b","function":{"name":"g","arguments":"["}}`) +
				call(`{"index":0,"function":{"arguments":"}"}},{"index":1,"function":{"arguments":"]"}}`) + done,
			" [{a f {}} {b g []}] 0",
		},
	} {
		var streamed string
		reply, err := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, test.stream) }).
			Stream(t.Context(), question, func(s string) { streamed += s })
		if got := fmt.Sprint(reply.Text, " ", reply.Calls, " ", reply.Usage.Plus(&events.Usage{}).InputTokens); err != nil || got != test.want || streamed != reply.Text {
			t.Errorf("%s: got %.100q, %v", name, got, err)
		}
	}
}

func TestFailuresAreExplained(t *testing.T) {
	for name, test := range map[string]struct {
		status     int
		body, want string
		transient  bool
	}{
		"a cut stream":               {200, text("a"), "ended before the reply", true},
		"a stream cut in a line":     {200, text("a") + `data: {"choi`, "not a Chat Completions stream", true},
		"an error after a comment":   {200, ": ping\n\n" + `data: {"error":{"message":"overloaded"}}` + "\n\n" + done, "overloaded", true},
		"an error beside choices":    {200, `data: {"choices":[],"error":{"message":"overloaded"}}` + "\n\n" + done, "overloaded", true},
		"an error as a string":       {200, text("a") + `data: {"error":"overloaded"}` + "\n\n" + done, "overloaded", true},
		"an error as the body":       {200, `{"error":{"message":"no credit"}}`, "no credit", true},
		"a page instead of a stream": {200, "<html>", "check the provider's URL", true},
		"a failing finish":           {200, text("a") + finish("abort") + done, "abort", true},
		"a content filter":           {200, finish("content_filter") + done, "content filter", false},
		"an endless reply":           {200, strings.Repeat(text(strings.Repeat("a", 1<<20)), 5), "past the limit", false},
		"a bad key":                  {401, `{"error":{"message":"bad ` + key + `"}}`, "HTTP 401: bad [key] (set THE_KEY", false},
		"an unknown model":           {404, `{"error":"no model"}`, "check the model's name", false},
		"a proxy's page":             {502, "<html>\nBad gateway</html>", "HTTP 502: <html> Bad gateway", true},
	} {
		_, err := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(test.status)
			_, _ = io.WriteString(w, test.body)
		}).Stream(t.Context(), question, func(string) {})
		if fault, ok := errors.AsType[*Error](err); !ok || !strings.Contains(fault.Message, test.want) || fault.Transient != test.transient {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}

func TestTheRequestFollowsAChangingHistory(t *testing.T) {
	var sent json.RawMessage
	chat := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Messages json.RawMessage }
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil || r.Header.Get("Authorization") != "Bearer "+key {
			t.Errorf("a bad request: %v", err)
		}
		sent = body.Messages
		_, _ = io.WriteString(w, done)
	})
	a, b := &Message{Role: User, Text: `"messages":null`}, &Message{Role: User, Text: "b"}
	broken := &Message{Role: Assistant, Text: " ", Calls: []events.Call{{ID: "1", Tool: "f", Arguments: `{"cut`}}}
	encoded := map[*Message]string{
		a:      `{"role":"user","content":"\"messages\":null"}`,
		b:      `{"role":"user","content":"b"}`,
		broken: `{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"f","arguments":"{}"}}]}`,
	}
	for _, history := range [][]*Message{{a}, {a, b}, {a, broken, b}, {a}, {b, a}} {
		var want []string
		for _, m := range history {
			want = append(want, encoded[m])
		}
		if _, err := chat.Stream(t.Context(), Request{Messages: history}, nil); err != nil || string(sent) != "["+strings.Join(want, ",")+"]" {
			t.Errorf("sent %s, %v", sent, err)
		}
	}
}

func TestCancellingEndsTheRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	_, err := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, text("a"))
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		close(ended)
	}).Stream(ctx, question, func(string) { cancel() })
	if <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheEndpointsProxyIsUsed(t *testing.T) {
	unused, _ := net.Listen("tcp", "127.0.0.1:0")
	defer unused.Close()
	chat := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, text(r.URL.Host)+done) })
	chat.endpoint.Proxy, _ = url.Parse(chat.endpoint.BaseURL)
	chat.endpoint.BaseURL = "http://" + unused.Addr().String()
	if reply, err := chat.Stream(t.Context(), question, func(string) {}); err != nil || reply.Text != unused.Addr().String() {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func BenchmarkStreamOf20000Deltas(b *testing.B) {
	stream := strings.Repeat(text("word "), 20_000) + done
	chat := serve(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, stream) })
	for b.Loop() {
		if _, err := chat.Stream(b.Context(), question, func(string) {}); err != nil {
			b.Fatal(err)
		}
	}
}
