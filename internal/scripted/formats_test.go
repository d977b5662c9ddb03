package scripted

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"orkas/events"
	"orkas/providers"
)

var (
	formats = []providers.Format{providers.Chat, providers.Responses, providers.Anthropic}
	picture = events.Image{MediaType: "image/png", Content: []byte("png")}
	offer   = []providers.ToolSpec{{Name: "f", Schema: []byte(`{"type":"object"}`)}}
)

func start(t *testing.T, script string) *Server {
	server, err := Start(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.http.Close)
	return server
}

func wireTo(s *Server, format providers.Format, model string) providers.Wire {
	endpoint := providers.Endpoint{Format: format, Model: model, BaseURL: s.URL}
	if format == providers.Anthropic {
		endpoint.BaseURL, endpoint.Vendor = strings.TrimSuffix(s.URL, "/v1"), "anthropic"
	}
	return providers.NewWire(endpoint)
}

func ask(t *testing.T, wire providers.Wire, key string, messages ...*providers.Message) (providers.Reply, error) {
	return wire.Stream(t.Context(), key, providers.Request{Messages: messages, Tools: offer}, func(providers.Delta) {})
}

func TestOneScriptPlaysInEachFormat(t *testing.T) {
	const script = `when go
		tools f
		images 1
		refuse spent 402 {"error":{"message":"no money"}}
		failfirst 1 429 slow down
		header Retry-After 3
		think let me see
		say looking
		call f {"a":1}
		then
		expect found
		images 2
		usage 50 5 20
		say half
		length`
	for _, format := range formats {
		t.Run(string(format), func(t *testing.T) {
			server := start(t, script)
			wire, question := wireTo(server, format, "m"), &providers.Message{Role: providers.User, Text: "go", Images: []events.Image{picture}}
			for key, want := range []providers.Error{
				{Class: providers.Quota, Message: "HTTP 402: no money", RetryAfter: 3 * time.Second},
				{Class: providers.RateLimit, Message: "HTTP 429: slow down", RetryAfter: 3 * time.Second},
			} {
				_, err := ask(t, wire, []string{"spent", "good"}[key], question)
				if got, ok := errors.AsType[*providers.Error](err); !ok || *got != want {
					t.Fatalf("got %#v", err)
				}
			}
			first, err := ask(t, wire, "good", question)
			if err != nil || first.Text != "looking" || first.Reasoning.Text != "let me see" || fmt.Sprint(first.Calls) != `[{c0 f {"a":1}}]` {
				t.Fatalf("got %+v, %v", first, err)
			}
			reply := providers.Message{Role: providers.Assistant, Text: first.Text, Calls: first.Calls, Reasoning: first.Reasoning}
			result := &providers.Message{Role: providers.Tool, CallID: "c0", Text: "found", Images: []events.Image{picture, picture}}
			second, err := ask(t, wire, "good", question, new(reply), result)
			if err != nil || !second.Cut || *second.Usage != (events.Usage{InputTokens: 50, OutputTokens: 5, CachedTokens: 20}) {
				t.Fatalf("got %+v, %v", second, err)
			}
			if got := server.Requests()[3]; fmt.Sprint(got.When, got.Prompt, got.Step, got.Model, got.Key, got.Format) != "gogo2mgood"+string(format) {
				t.Errorf("the record is %+v", got)
			}
			reply.Reasoning = nil
			_, _ = ask(t, wire, "good", question, &reply, result)
			if err := server.Close(); err == nil || !strings.Contains(err.Error(), "must be passed back") {
				t.Errorf("without its reasoning: %v", err)
			}
		})
	}
}

func TestRejectsWhatEachFormatRejects(t *testing.T) {
	const (
		question  = `{"role":"user","content":"go"}`
		responses = `responses {"store":false,"input":[` + question
		messages  = `messages {"max_tokens":9,"messages":[` + question
	)
	for request, fault := range map[string]string{
		`chat/completions {"messages":[` + question + `,{"role":"assistant","content":"a","reasoning_content":"x"},` + question: "did not write",
		`chat/completions {"tools":[],"messages":[` + question:                                                                  "empty array",
		`responses {"input":[` + question:                                                                                       "store",
		responses + `,{"type":"reasoning","id":"rs"},` + question:                                                               "following item",
		responses + `,{"role":"assistant","id":"msg_reasoned","content":"a"},` + question:                                       "required reasoning",
		responses + `,{"type":"function_call_output","call_id":"a","output":"b"}`:                                               "without a call",
		`messages {"messages":[` + question:                                                                                     "max_tokens",
		messages + `,` + question:                                                                                               "alternate",
		messages + `,{"role":"assistant","content":[{"type":"text","text":" "}]},` + question:                                   "empty content",
		messages + `,{"role":"assistant","content":[{"type":"tool_use","id":"a.b","name":"f","input":{}}]}`:                     "needs an id",
		messages + `,{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},` + question:           "without a result",
	} {
		server := start(t, "when go\nsay a")
		path, body, _ := strings.Cut(request, " ")
		post, _ := http.NewRequest(http.MethodPost, server.URL+"/"+path, strings.NewReader(body+`],"model":"m","stream":true}`))
		post.Header.Set("Anthropic-Version", "2023-06-01")
		response, err := http.DefaultClient.Do(post)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if err := server.Close(); err == nil || !strings.Contains(err.Error(), fault) || response.StatusCode != 400 {
			t.Errorf("want 400 and %q, got %d and %v", fault, response.StatusCode, err)
		}
	}
}

// A conversation hops between models, with odd messages, restarts and rewritten history, and no request is ever rejected.
func TestAnyHistoryIsRepairedForAnyWire(t *testing.T) {
	script := "when" + strings.Repeat("\nthink hm\nsay a\ncall f {}\ncall f {}\nthen", 40)
	for seed := range uint64(20) {
		random, server := rand.New(rand.NewPCG(seed, 0)), start(t, script)
		pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
		pictures := func() []events.Image { return slices.Repeat([]events.Image{picture}, random.IntN(5)/3) }
		var wires []providers.Wire
		for i := range 6 {
			wires = append(wires, wireTo(server, formats[i%3], fmt.Sprint("claude-", i%2)))
		}
		history := []*providers.Message{{Role: providers.System, Text: pick("", "be brief")}}
		for step := range 30 {
			for range random.IntN(5) / 2 {
				role := providers.Role(pick("user", "user", "assistant", "system"))
				m := &providers.Message{Role: role, Text: pick("", " \n", "\xff", `"messages":[]`)}
				if role == providers.User {
					m.Images = pictures()
				}
				history = append(history, m)
			}
			if random.IntN(10) == 0 {
				history[0] = &providers.Message{Role: providers.System, Text: fmt.Sprint("rewritten at ", step)}
			}
			at := random.IntN(len(wires))
			if random.IntN(5) == 0 {
				wires[at] = wireTo(server, formats[at%3], fmt.Sprint("claude-", at%2))
			}
			reply, err := ask(t, wires[at], "", history...)
			if err != nil {
				t.Fatalf("seed %d, step %d: %v", seed, step, err)
			}
			history = append(history, &providers.Message{Role: providers.Assistant, Text: pick("", "a", "a!"), Calls: reply.Calls, Reasoning: reply.Reasoning})
			for i := range reply.Calls {
				id := fmt.Sprint(pick("c", "functions.f:", "é"), step, "-", i)
				reply.Calls[i] = events.Call{ID: id, Tool: pick("f", "", "a.b"), Arguments: pick("", "{}", `{"a`, "[]", "null")}
				history = append(history, &providers.Message{Role: providers.Tool, CallID: id, Text: pick("", "ok"), Images: pictures()})
			}
		}
		if err := server.Close(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}
