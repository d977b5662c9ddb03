package providers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"orkas/events"
)

func TestStreamsOnEachWire(t *testing.T) {
	for name, test := range map[string]func(*stub){
		"text, reasoning, calls and usage": func(s *stub) {
			reply := s.streams(s.think("hm") + s.say("a") + s.say("b") + s.call("1", "f", `{"p":1}`) + s.stop).ask()
			same(s, fmt.Sprint(reply.Text, reply.Reasoning.Text, reply.Calls, reply.Cut), `abhm[{1 f {"p":1}}] false`)
			same(s, s.streamed, Delta{"ab", "hm"})
			same(s, *reply.Usage, events.Usage{InputTokens: 10, OutputTokens: 2, CachedTokens: 4})
		},
		"a plain reply stores no reasoning": func(s *stub) { same(s, s.ask().Reasoning, nil) },
		"parallel calls all at index 0, ending in stop": func(s *stub) {
			same(s, fmt.Sprint(s.streams(s.call("a", "f", "{}")+s.call("b", "g", "{}")+s.stop).ask().Calls), "[{a f {}} {b g {}}]")
		},
		"repeated and missing ids are separate calls": func(s *stub) {
			same(s, len(s.streams(s.call("x:2", "f", "{}")+s.call("x:2", "f", "{}")+s.call("", "f", "{}")+s.stop).ask().Calls), 3)
		},
		"empty and invalid arguments are kept, and replayed as {}": func(s *stub) {
			history := s.streams(s.call("a", "f", "") + s.call("b", "f", `{"path":"a`) + s.stop).step()
			same(s, fmt.Sprint(history[0].Calls), `[{a f } {b f {"path":"a}]`)
			s.ask(history...)
			same(s, strings.Count(s.last(), "{}"), 2)
		},
		"a cut stream is no answer": func(s *stub) {
			s.streams(s.say("a")+s.call("a", "f", "{}")).fails(Network, "ended before")
			s.streams(s.say("a")+`data: {"ty`).fails(Network, "broken event")
			s.answers(200, ": ping\n\n").fails(Network, "ended before")
		},
		"a dropped connection is no answer": func(s *stub) {
			s.serves(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, s.say("a"))
				w.(http.Flusher).Flush()
				panic(http.ErrAbortHandler)
			}).fails(Network, "ended before")
		},
		"an overload inside a 200":  func(s *stub) { s.streams(": ping\n\n"+s.say("a")+s.overloaded).fails(Overload, "Overloaded") },
		"an error as a string":      func(s *stub) { s.streams(sse(`{"error":"prompt too long"}`)).fails(Overflow, "too long") },
		"an error as its own field": func(s *stub) { s.streams(`error: {"code":400,"message":"no"}`).fails(Malformed, "no") },
		"an error as a 200's body": func(s *stub) {
			s.answers(200, "{\n\"error\":{\"code\":402,\"message\":\"no credit\"}}").fails(Quota, "no credit")
		},
		"a page instead of a stream": func(s *stub) { s.answers(200, "<html>").fails(Missing, "check the provider's URL") },
		"the output limit":           func(s *stub) { same(s, s.streams(s.say("a")+s.limited).ask().Cut, true) },
		"a content filter, with its usage": func(s *stub) {
			s.streams(s.say("a")+s.filtered).fails(Policy, "content filter")
			reply, _ := s.try()
			same(s, reply.Usage.InputTokens, 10)
		},
		"CRLF, a BOM, no spaces and no last line end": func(s *stub) {
			stream := strings.NewReplacer("\n", "\r\n", "data: ", "data:").Replace(strings.TrimSpace(s.say("a") + s.stop))
			same(s, s.answers(200, "\ufeff"+stream).ask().Text, "a")
		},
		"a long line": func(s *stub) { same(s, len(s.streams(s.say(strings.Repeat("a", 200_000))+s.stop).ask().Text), 200_000) },
		"an endless reply": func(s *stub) {
			s.streams(strings.Repeat(s.say(strings.Repeat("a", 1<<20)), 5)).fails(Excess, "past the limit")
		},
		"endless calls": func(s *stub) { s.streams(strings.Repeat(s.call("", "f", "{}"), 1025)).fails(Excess, "past the limit") },
		"many keep-alives": func(s *stub) {
			same(s, s.streams(strings.Repeat(": keepalive\n\n", 1000)+s.say("a")+s.stop).ask().Text, "a")
		},
		"any byte resets the silence timer": func(s *stub) {
			s.wire.(*wire).silence = 500 * time.Millisecond
			s.serves(func(w http.ResponseWriter, _ *http.Request) {
				for range 30 {
					_, _ = io.WriteString(w, ":")
					w.(http.Flusher).Flush()
					time.Sleep(20 * time.Millisecond)
				}
				_, _ = io.WriteString(w, "\n"+s.say("a")+s.stop)
			})
			same(s, s.ask().Text, "a")
		},
		"silence ends the request": func(s *stub) {
			s.wire.(*wire).silence = 20 * time.Millisecond
			s.serves(func(w http.ResponseWriter, r *http.Request) {
				w.(http.Flusher).Flush()
				<-r.Context().Done()
			}).fails(Network, "sent nothing")
		},
		"cancelling during a call's arguments ends the request": func(s *stub) {
			ctx, cancel := context.WithCancel(s.Context())
			ended := make(chan struct{})
			reply, err := s.serves(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.WriteString(w, s.call("a", "f", `{"p`))
				w.(http.Flusher).Flush()
				<-r.Context().Done()
				close(ended)
			}).wire.Stream(ctx, "", Request{}, func(Delta) { cancel() })
			<-ended
			same(s, errors.Is(err, context.Canceled) && reply.Calls == nil, true)
		},
		"a kept connection that the server has closed": func(s *stub) {
			answer, used := s.handler, &sync.Map{}
			s.serves(func(w http.ResponseWriter, r *http.Request) {
				if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
					panic(http.ErrAbortHandler)
				}
				answer(w, r)
			})
			for range 5 {
				same(s, s.ask().Text, "ok")
			}
		},
		"the endpoint's proxy is used": func(s *stub) {
			behind := newStub(s.TB, s.speech)
			s.endpoint.Proxy, _ = url.Parse(s.endpoint.BaseURL)
			s.endpoint.BaseURL = behind.endpoint.BaseURL
			s.restart().ask()
			same(s, len(s.requests())-len(behind.requests()), 1)
		},
		"nothing comes from the environment": func(s *stub) {
			s.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Leak: leak")
			s.Setenv("ANTHROPIC_AUTH_TOKEN", "leak")
			s.as("anthropic", "m").ask()
			same(s, strings.Contains(fmt.Sprint(s.header), "leak"), false)
			same(s, s.header.Get("X-Api-Key")+strings.TrimPrefix(s.header.Get("Authorization"), "Bearer "), stubKey)
		},
		"a redirect to another server takes no x-api-key": func(s *stub) {
			other := newStub(s.TB, s.speech)
			s.answers(http.StatusTemporaryRedirect, "", "Location", other.endpoint.BaseURL).ask()
			same(s, other.header.Get("X-Api-Key"), "")
			same(s, other.last(), s.last())
		},
	} {
		t.Run(name, func(t *testing.T) { onEachWire(t, test) })
	}
}

func TestChatStreamsAsServersReallySendThem(t *testing.T) {
	a, done := chatSpeech.say("a"), sse("[DONE]")
	for name, test := range map[string]struct{ stream, want string }{
		"no finish reason":    {a + done, "a [] 0/0"},
		"no [DONE]":           {a + chatFinish("stop"), "a [] 0/0"},
		"usage after the end": {a + chatFinish("stop") + sse(`{"choices":null,"usage":{"prompt_tokens":7,"prompt_cache_hit_tokens":3}}`) + done, "a [] 7/3"},
		"usage in the choice": {a + sse(`{"choices":[{"usage":{"prompt_tokens":7,"cached_tokens":3}}]}`) + done, "a [] 7/3"},
		"null arguments":      {chatCalls(`{"index":0,"id":"a","function":{"name":"f","arguments":null}}`) + done, " [{a f }] 0/0"},
		"fragments with no index": {
			chatCalls(`{"id":"a","function":{"name":"f","arguments":"{\"p\":"}}`) + chatCalls(`{"function":{"arguments":"1}"}}`) + done, ` [{a f {"p":1}}] 0/0`,
		},
		"one id for two calls":  {chatCalls(`{"index":0,"id":"a","function":{"name":"f"}},{"index":1,"id":"a","function":{"name":"g"}}`) + done, " [{a f } {a g }] 0/0"},
		"no id and no index":    {chatCalls(`{"function":{"name":"f","arguments":"{}"}},{"function":{"name":"g","arguments":"{}"}}`) + done, " [{ f {}} { g {}}] 0/0"},
		"a name in every chunk": {chatSpeech.call("a", "f", "{") + chatSpeech.call("a", "f", "}") + done, " [{a f {}}] 0/0"},
		"interleaved calls": {
			chatCalls(`{"index":0,"id":"a","function":{"name":"f","arguments":"{"}},{"index":1,"id":"b","function":{"name":"g","arguments":"["}}`) +
				chatCalls(`{"index":0,"function":{"arguments":"}"}},{"index":1,"function":{"arguments":"]"}}`) + done,
			" [{a f {}} {b g []}] 0/0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			reply := newStub(t, chatSpeech).streams(test.stream).ask()
			usage := reply.Usage.Plus(&events.Usage{})
			same(t, fmt.Sprintf("%s %v %d/%d", reply.Text, reply.Calls, usage.InputTokens, usage.CachedTokens), test.want)
		})
	}
}

func TestFinishReasonsThatMeanFailure(t *testing.T) {
	for _, why := range []string{"abort", "insufficient_system_resource", "error", "network_error"} {
		newStub(t, chatSpeech).streams(chatEnd(why)).fails(Overload, why)
	}
	newStub(t, anthropicSpeech).streams(messageEnd("model_context_window_exceeded")).fails(Overflow, "window")
}

func TestResponsesThatComeWhole(t *testing.T) {
	s := newStub(t, responsesSpeech).streams(sse(`{"type":"response.completed","response":{"output":[` +
		`{"type":"message","content":[{"text":"a"}]},{"type":"function_call","call_id":"1","name":"f","arguments":"{}"}]}}`))
	same(t, fmt.Sprint(s.ask().Calls, s.streamed), "[{1 f {}}] {a }")
	s.streams(s.say("a")+sse("[DONE]")).fails(Network, "ended before")
	s.streams(sse(`{"type":"error","code":"rate_limit_exceeded","message":"later"}`)).fails(RateLimit, "later")
}

func TestACompletedResponseAtItsLimitIsCut(t *testing.T) {
	s := newStub(t, responsesSpeech).streams(sse(`{"type":"response.completed","response":{"usage":{"output_tokens":16}}}`))
	s.request.MaxOutput = 5
	same(t, s.ask().Cut, true)
	s.holds(`"max_output_tokens":16`)
}

func BenchmarkStreamOf20000Deltas(b *testing.B) {
	s := newStub(b, chatSpeech)
	s.streams(strings.Repeat(s.say("word "), 20_000) + s.stop)
	for b.Loop() {
		if _, err := s.wire.Stream(b.Context(), stubKey, Request{Messages: []*Message{greeting}}, func(Delta) {}); err != nil {
			b.Fatal(err)
		}
	}
}
