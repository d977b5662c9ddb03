//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

const greeting = "when hello\nsay Hello.\n"

// outlasting returns a terminal whose host must, when the test ends, be the same one, still answer, and have a sound journal.
func outlasting(t *testing.T, script string) *terminal {
	tm := newTerminal(t, script+"\n"+greeting)
	first := jsonField(tm.run("run", "--json", "hello"), "conversation")[0]
	before := tm.run("export", first)
	tm.keepsItsHost()
	t.Cleanup(func() {
		if tm.run("run", "hello") != "Hello." || tm.run("export", first) != before {
			t.Error("the host does not answer, or its first conversation was lost")
		}
	})
	return tm
}

// spate is text made of a head, a piece so many times, and a tail. With no count it has no end. A # in the piece is its number.
type spate struct {
	head, piece string
	times       int
	tail        string
}

func (s spate) write(w io.Writer) (err error) {
	pending := []byte(s.head)
	for n := 0; err == nil && s.piece != "" && (n < s.times || s.times == 0); n++ {
		if before, after, numbered := strings.Cut(s.piece, "#"); numbered {
			pending = fmt.Append(pending, before, n, after)
		} else {
			pending = append(pending, s.piece...)
		}
		if len(pending) >= 64<<10 {
			_, err = w.Write(pending)
			pending = pending[:0]
		}
	}
	_, last := w.Write(append(pending, s.tail...))
	return cmp.Or(err, last)
}

func (s spate) String() string {
	var text strings.Builder
	_ = s.write(&text)
	return text.String()
}

// oddProvider adds the provider "odd", which answers every request in one way.
func (tm *terminal) oddProvider(wire string, status int, answer spate, settings string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		w.WriteHeader(cmp.Or(status, http.StatusOK))
		_ = answer.write(w)
	}))
	tm.t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	tm.write(filepath.Join(tm.home, "config.toml"), fmt.Sprintf("%s\n[providers.odd]\nwire = %q\nbase_url = %q\n", settings, wire, server.URL))
}

func TestLimitOfAReply(t *testing.T) {
	t.Parallel()
	const excess, chatCall = "past the limit of 4 MiB or 1024 tool calls", `{"choices":[{"delta":{"tool_calls":[`
	const itemDone, blockStart = `{"type":"response.output_item.done","item":`, `{"type":"content_block_start","content_block":`
	event := func(data string) string {
		return "data: " + strings.ReplaceAll(data, "…", strings.Repeat("x", 100_000)) + "\n\n"
	}
	type fault struct {
		name, want string
		status     int
		answer     spate
	}
	everywhere := []fault{
		{"line", excess, 0, spate{head: "data: ", piece: "xxxxxxxx"}},
		{"error body", "HTTP 400: xxx", 400, spate{piece: "xxxxxxxx"}},
		{"page", "is no event stream", 0, spate{piece: "<p>Welcome</p>\n"}},
	}
	for wire, faults := range map[string][]fault{
		"chat": {
			{"text", excess, 0, spate{piece: event(`{"choices":[{"delta":{"content":"…"}}]}`)}},
			{"reasoning", excess, 0, spate{piece: event(`{"choices":[{"delta":{"reasoning":"…"}}]}`)}},
			{"details", excess, 0, spate{piece: event(`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","f#":"…"}]}}]}`)}},
			{"arguments", excess, 0, spate{head: event(chatCall + `{"function":{"arguments":"{\"a\":\""}}]}}]}`), piece: event(chatCall + `{"function":{"name":"bash","arguments":"` + strings.Repeat("x", 200) + `"}}]}}]}`)}},
			{"names", excess, 0, spate{piece: event(chatCall + `{"index":#},{"function":{"name":"…………………………"}}]}}]}`)}},
			{"calls", excess, 0, spate{piece: event(chatCall + `{"index":#}]}}]}`)}},
			{"calls at once", excess, 0, spate{"data: " + chatCall, `{"index":#},`, 100_000, "{}]}}]}\n\n"}},
			{"values", excess, 0, spate{"data: " + chatCall, `{},`, 2_500_000, "{}]}}]}\n\n"}},
		},
		"responses": {
			{"text", excess, 0, spate{piece: event(`{"type":"response.output_text.delta","delta":"…"}`)}},
			{"arguments", excess, 0, spate{piece: event(`{"type":"response.function_call_arguments.delta","delta":"…"}`)}},
			{"names", excess, 0, spate{piece: event(itemDone + `{"type":"function_call","name":"…………………………"}}`)}},
			{"calls", excess, 0, spate{piece: event(itemDone + `{"type":"function_call","call_id":"c#"}}`)}},
			{"items at once", excess, 0, spate{`data: {"type":"response.completed","response":{"output":[`, `{"type":"message"},`, 100_000, "{}]}}\n\n"}},
		},
		"anthropic": {
			{"text", excess, 0, spate{head: event(blockStart + `{"type":"text"}}`), piece: event(`{"type":"content_block_delta","delta":{"text":"…"}}`)}},
			{"arguments", excess, 0, spate{head: event(blockStart + `{"type":"tool_use"}}`), piece: event(`{"type":"content_block_delta","delta":{"partial_json":"…"}}`)}},
			{"names", excess, 0, spate{piece: event(blockStart + `{"type":"…………………………"}}`)}},
			{"calls", excess, 0, spate{piece: event(blockStart + `{"type":"tool_use","id":"c#"}}`)}},
			{"nesting", "broken event", 0, spate{`data: {"error":`, "[[[[[[[[", 500_000, "\n\n"}},
		},
	} {
		t.Run(wire, func(t *testing.T) {
			t.Parallel()
			tm := outlasting(t, "")
			for _, f := range append(faults, everywhere...) {
				tm.oddProvider(wire, f.status, f.answer, `models."odd/x".context_window = 100_000`)
				tm.refuses(f.want, "run", "--model", "odd/x", f.name)
			}
		})
	}
}

func TestLimitOfAnAnswerThatIsNotStreamed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		want   string
		answer spate
	}{
		"endless":    {"answer is larger than", spate{head: `{"data":[{"embedding":[`, piece: "0.5,0.5,"}},
		"entries":    {"far more than", spate{`{"data":[`, `{},`, 300_000, "{}]}"}},
		"nesting":    {"cannot read the server's answer", spate{`{"error":`, "[", 1_000_000, ""}},
		"dimensions": {"over 16384 dimensions", spate{`{"data":[{"embedding":[1]},{"embedding":[`, "1,", 16384, "1]}]}"}},
	} {
		t.Run("embedding "+name, func(t *testing.T) {
			t.Parallel()
			tm := outlasting(t, "")
			tm.oddProvider("chat", 0, c.answer, `search.embedding_model = "odd/x"`)
			tm.expect("(?s)keywords only.*"+c.want, "search", "hello")
			tm.expect("Hello", "search", "hello")
		})
	}
	t.Run("image", func(t *testing.T) {
		t.Parallel()
		tm := outlasting(t, "when draw\n"+`call generate_image {"prompt":"a","path":"a.png"}`+"\nthen\nexpect answer is larger than\nsay None.")
		tm.oddProvider("chat", 0, spate{head: `{"data":[{"b64_json":"`, piece: strings.Repeat("A", 4096)}, `image_model = "odd/x"`)
		tm.run("run", "--approve", "all", "draw")
	})
	for name, list := range map[string]spate{"endless": {head: `{"data":[{"id":"`, piece: strings.Repeat("x", 4096)}, "entries": {`{"data":[`, strings.Repeat("{},", 1000), 5000, "{}]}"}} {
		t.Run("models "+name, func(t *testing.T) {
			t.Parallel()
			tm := outlasting(t, "")
			tm.oddProvider("chat", 0, list, "")
			tm.expect("list of models is (too large|not JSON)|deadline", "models", "odd") // on a slow machine its 3 seconds end first
			tm.refuses("", "run", "--model", "odd/x", "go")
		})
	}
}

func TestLimitOfWaitsAndTries(t *testing.T) {
	t.Parallel()
	tm := outlasting(t, `when limited
fail 429 slow down
header Retry-After-Ms 1
when later
fail 429 slow down
header Retry-After 420
when broken
say Half
cut`)
	for _, c := range []struct {
		prompt, want string
		requests     int
	}{{"broken", "stream ended", 3}, {"limited", "slow down", 7}, {"later", "asks for a wait of 7m", 1}} {
		tm.model.ForgetRequests()
		if tm.refuses(c.want, "run", c.prompt); len(tm.model.Requests()) != c.requests {
			t.Errorf("%s was asked %d times", c.prompt, len(tm.model.Requests()))
		}
	}
}

func TestLimitOfTheWaitForAVector(t *testing.T) {
	slowLimit(t)
	t.Parallel()
	server, tm := newEmbeddingServer(t), outlasting(t, "")
	server.stalled.Store(true)
	tm.write(filepath.Join(tm.home, "config.toml"), fmt.Sprintf("search.embedding_model = 'odd/x'\nproviders.odd.base_url = %q", server.URL))
	tm.expect("(?s)Hello.*no answer in 15s", "search", "hello kettle")
}
