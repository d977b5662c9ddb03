package providers

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"orkas/events"
)

const cacheMarker = `,"cache_control":{"type":"ephemeral"}`

func exchangeOf(id, result string, images ...events.Image) []*Message {
	return []*Message{{Role: Assistant, Calls: []events.Call{{ID: id, Tool: "f"}}}, {Role: Tool, CallID: id, Text: result, Images: images}}
}

// extends checks that the last request starts with all the messages of the one before it.
func (s *stub) extends() {
	s.Helper()
	sent := s.requests()
	before, after := strings.ReplaceAll(sent[len(sent)-2], cacheMarker, ""), strings.ReplaceAll(s.last(), cacheMarker, "")
	messages := gjson.Get(before, map[bool]string{true: "input", false: "messages"}[s.format == Responses])
	if !strings.HasPrefix(after, before[:messages.Index+len(messages.Raw)-len("]")]) {
		s.Errorf("%s\ndoes not extend\n%s", after, before)
	}
}

func TestHistoryOnEachWire(t *testing.T) {
	for name, test := range map[string]func(*stub){
		"the minimum is sent": func(s *stub) {
			s.ask()
			same(s, gjson.Get(s.last(), "@keys").Raw, map[Format]string{
				Chat:      `["model","messages","stream","stream_options"]`,
				Responses: `["include","input","model","store","stream"]`,
				Anthropic: `["max_tokens","messages","model","stream"]`,
			}[s.format])
		},
		"the prefix stays the same to the byte": func(s *stub) {
			s.request.Tools = []ToolSpec{{Name: "f", Description: "does", Schema: []byte(`{"type":"object"}`)}}
			history := s.streams(s.think("hm")+s.call("a", "f", "{}")+s.stop).step(&Message{Role: System, Text: `"messages":null`}, greeting)
			for range 3 {
				history = s.step(history...)
				s.extends()
			}
			s.restart().ask(history...)
			s.extends()
		},
		"a changed history is sent as a new wire would send it": func(s *stub) {
			a, b := &Message{Role: User, Text: "a"}, &Message{Role: Assistant, Text: "b"}
			used := s.wire
			for i, history := range [][]*Message{{a}, {a, b}, {a, b, a}, {a}, {b, a}, exchangeOf("1", "c", snapshot), {}, {}} {
				s.request.Tools, s.wire = slices.Repeat([]ToolSpec{{Name: "f"}}, i/7), used
				s.ask(history...)
				s.restart().ask(history...)
				same(s, s.requests()[2*i], s.last())
			}
		},
		"ids are mapped on call and result alike, and stay apart": func(s *stub) {
			history := slices.Concat(exchangeOf("functions.read:0", "a"), exchangeOf("functions_read_0", "b"))
			s.ask(history...)
			same(s, strings.Count(s.last(), `"functions_read_0_`), 2)
			same(s, strings.Count(s.last(), `"functions_read_0"`), 2)
			s.as("kimi", "k2").ask(history...)
			same(s, strings.Contains(s.last(), "functions.read:0"), s.format == Chat)
		},
		"blank text and empty turns are left out, and empty results filled": func(s *stub) {
			history := s.streams(s.think("alone") + s.stop).step()
			s.ask(slices.Concat(history, []*Message{{Role: Assistant, Text: " "}, greeting}, exchangeOf("a", "\n"))...)
			s.holds("(empty)", "!alone", `!""`, `!" "`)
		},
		"no request ends with a reply": func(s *stub) {
			s.ask(&Message{Role: Assistant, Text: "half"})
			s.holds("(continue)")
		},
		"images": func(s *stub) {
			history := append(exchangeOf("a", "", snapshot), &Message{Role: User, Images: []events.Image{snapshot}})
			s.ask(history...)
			same(s, strings.Count(s.last(), "iVBORw0KGgo="), 2)
			s.knowing(Facts{Blind: true}).ask(history...)
			s.holds("left out", "!iVBOR")
		},
		"a server that takes no images is sent no more": func(s *stub) {
			history := exchangeOf("a", "", snapshot)
			s.refuses("iVBOR", "image input is not supported").ask(history...)
			s.ask(append(history, exchangeOf("b", "", snapshot)...)...)
			same(s, len(s.requests()), 3)
		},
		"one bad image does not keep out the next": func(s *stub) {
			history := exchangeOf("a", "", events.Image{MediaType: "image/png", Content: []byte("bad")})
			s.refuses("YmFk", "Invalid API parameter").ask(history...)
			s.ask(append(history, exchangeOf("b", "", snapshot)...)...)
			s.holds("left out", "iVBOR")
			same(s, len(s.requests()), 3)
		},
		"images stay if they were not the cause": func(s *stub) {
			history := exchangeOf("a", "", snapshot)
			s.answers(400, "no").fails(Malformed, "no", history...)
			s.streams(s.stop).ask(history...)
			s.holds("iVBOR")
		},
		"a server that wants roles to alternate": func(s *stub) {
			s.refuses(`"go"},{"role":"user"`, "Conversation roles must alternate").ask(greeting)
			same(s, strings.Contains(s.last(), "(noted)"), s.format == Chat)
		},
		"facts are not asked for needlessly": func(s *stub) {
			asked := false
			s.endpoint.Facts = func() Facts { asked = true; return Facts{} }
			s.restart().ask(exchangeOf("a", "b")...)
			same(s, asked, s.format == Anthropic)
		},
		"an output limit that is too large": func(s *stub) {
			s.request.MaxOutput = 64000
			s.refuses("64000", "max_tokens: 64000 > 8192, which is the maximum allowed number of output tokens for claude-3-5-haiku-20241022").ask()
			s.ask()
			s.holds(`_tokens":8192`)
			same(s, len(s.requests()), 3)
		},
	} {
		t.Run(name, func(t *testing.T) { onEachWire(t, test) })
	}
}

func TestChatOutputLimitField(t *testing.T) {
	s := newStub(t, chatSpeech)
	s.request = Request{MaxOutput: 50, Tools: []ToolSpec{{Name: "f"}}}
	for vendor, field := range map[string]string{"openai": "max_completion_tokens", "kimi": "max_completion_tokens", "ollama": "max_tokens", "": "max_tokens"} {
		s.as(vendor, "gpt-5.5").ask()
		s.holds(`"` + field + `":50`)
	}
	s.as("", "o3").refuses(`"max_tokens"`, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.").ask()
	s.holds(`"max_completion_tokens":50`)
}

func TestAnthropicsOutputFitsTheWindow(t *testing.T) {
	s := newStub(t, anthropicSpeech)
	for _, test := range []struct {
		facts             Facts
		asked, used, want int
	}{
		{Facts{}, 0, 500, defaultOutput},
		{Facts{MaxOutput: 64000, Window: 200_000}, 0, 500, 64000},
		{Facts{MaxOutput: 64000, Window: 200_000}, 300, 500, 300},
		{Facts{MaxOutput: 64000, Window: 200_000}, 0, 160_000, 32000},
		{Facts{Window: 4096}, 0, 3900, 196},
		{Facts{Window: 4096}, 0, 5000, leastOutput},
	} {
		s.request = Request{MaxOutput: test.asked, Tokens: test.used}
		s.knowing(test.facts).ask()
		s.holds(fmt.Sprintf(`"max_tokens":%d,`, test.want))
	}
	s.request = Request{Tokens: 1000}
	s.knowing(Facts{}).refuses("32000", "input length and `max_tokens` exceed context limit: 1000 + 32000 > 16000").ask()
	s.holds(`"max_tokens":14950`)
}

func TestCacheMarkers(t *testing.T) {
	history := slices.Concat([]*Message{{Role: System, Text: "s"}, greeting}, exchangeOf("a", "1"), exchangeOf("b", "2"), []*Message{{Role: User, Text: "3"}})
	s := newStub(t, anthropicSpeech)
	s.ask(history...)
	s.holds(`"text":"s"`+cacheMarker, `"text":"1"}]`+cacheMarker, `"text":"2"}]},{"type":"text","text":"3"`+cacheMarker)
	s = newStub(t, chatSpeech).as("openrouter", "anthropic/claude")
	s.ask(history...)
	s.holds(`"text":"s"`+cacheMarker, `"text":"1"`+cacheMarker, `"text":"3"`+cacheMarker)
	s.as("openrouter", "other/model").ask(history...)
	s.holds("!cache_control")
}

func BenchmarkEncodeOneMoreStep(b *testing.B) {
	for _, s := range speeches {
		b.Run(string(s.format), func(b *testing.B) {
			w, request := NewWire(Endpoint{Format: s.format, Model: "claude"}).(*wire), Request{}
			for b.Loop() {
				request.Messages = append(request.Messages[:len(request.Messages)%2000], exchangeOf("a", strings.Repeat("x", 1000))...)
				if _, err := w.encode(request); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
