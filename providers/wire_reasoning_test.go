package providers

import (
	"strings"
	"testing"

	"orkas/events"
)

func (s *stub) thinks(text string) *stub {
	return s.streams(s.think(text) + s.call("a", "f", "{}") + s.stop)
}

func TestReasoningOnEachWire(t *testing.T) {
	for name, test := range map[string]func(*stub){
		"it is sent back, after a restart too": func(s *stub) {
			history := s.thinks("pondered").step()
			s.restart().ask(history...)
			s.holds("pondered")
		},
		"another model, server or format gets none": func(s *stub) {
			history := s.thinks("pondered").step()
			s.as("", "other").ask(history...)
			s.holds("!pondered", "!fc_1")
			for _, spoken := range speeches {
				other := newStub(s.TB, spoken)
				other.ask(history...)
				other.holds("!pondered")
			}
		},
		"its origin has no credentials": func(s *stub) {
			plain := s.thinks("pondered").ask().Reasoning.Origin
			s.endpoint.BaseURL = strings.Replace(s.endpoint.BaseURL, "//", "//me:secret@", 1) + "/"
			same(s, s.restart().ask().Reasoning.Origin, plain)
		},
		"once refused it stays out, and later reasoning goes in": func(s *stub) {
			const refusal = "invalid_encrypted_content"
			history := s.thinks("stale").step()
			history = s.thinks("fresh").refuses("stale", refusal).step(history...)
			s.holds("!stale", "!fc_1")
			history = s.step(history...)
			s.extends()
			s.restart().ask(history...)
			s.extends()
			s.holds("fresh")
			same(s, len(s.requests()), 4)
		},
		"a refusal that stripping does not cure is tried once": func(s *stub) {
			history := s.thinks("stale").step()
			s.answers(400, "bound to a different conversation").fails(Malformed, "bound", history...)
			same(s, len(s.requests()), 2)
		},
		"a reply that was changed is still sent whole": func(s *stub) {
			history := s.streams(s.think("hm") + s.say("a") + s.call("1", "f", "{}") + s.say("b") + s.stop).step()
			history[0].Text = "changed"
			s.ask(history...)
			s.holds(`"changed"`, "hm")
			s.ask(&Message{Role: Assistant, Text: "ab", Reasoning: history[0].Reasoning}, greeting)
			s.holds(`"ab"`)
		},
	} {
		t.Run(name, func(t *testing.T) { onEachWire(t, test) })
	}
}

func TestChatReasoningGoesBackAsItCame(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	call := chatSpeech.call("b", "g", "{}")
	for name, test := range map[string]struct{ stream, want string }{
		"reasoning_content": {chatSpeech.think("a") + chatSpeech.think("b"), `"reasoning_content":"ab","tool_calls"`},
		"reasoning":         {chatDelta(`{"reasoning":"a"}`), `"assistant","reasoning":"a","tool_calls"`},
		"a thought signature on the first of two calls": {
			chatCalls(`{"id":"a","function":{"name":"f","arguments":"{}"},` + signature + "}"), `"arguments":"{}"},` + signature + `},{"id":"b"`,
		},
		"reasoning_details": {
			chatDelta(`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a","index":0,"signature":""}]}`) +
				chatDelta(`{"reasoning_details":[{"type":"reasoning.text","text":"b","index":0},{"type":"reasoning.text","signature":"s","index":0}]}`) +
				chatDelta(`{"reasoning_details":[{"type":"reasoning.encrypted","data":"x"}]}`),
			`"assistant","reasoning_details":[{"index":0,"signature":"s","text":"ab","type":"reasoning.text"},{"data":"x","type":"reasoning.encrypted"}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStub(t, chatSpeech)
			history := s.streams(test.stream + call + s.stop).step()
			s.restart().ask(history...)
			s.holds(test.want)
		})
	}
}

func TestForeignHistoryGetsPlaceholders(t *testing.T) {
	s, history := newStub(t, chatSpeech), exchangeOf("a", "b")
	history[0].Reasoning = &events.Reasoning{Origin: "elsewhere", Text: "foreign", Opaque: "{}"}
	for vendor, want := range map[string]string{
		"deepseek": `"reasoning_content":" "`, "kimi": `"reasoning_content":" "`, "gemini": foreignSignature, "": "!reasoning",
	} {
		s.as(vendor, "m").ask(history...)
		s.holds(want, "!foreign")
	}
	s.as("", "m").refuses(`"assistant","tool_calls"`, "The `reasoning_content` in the thinking mode must be passed back to the API.").ask(history...)
	s.holds(`"reasoning_content":" "`)
	s.refuses(`"{}"}}]`, "Function call is missing a thought_signature in functionCall parts.").ask(history...)
	s.holds(foreignSignature)
}

func TestThinkingBlocksGoBackUnchangedAndInOrder(t *testing.T) {
	s := newStub(t, anthropicSpeech).as("anthropic", "m")
	history := s.streams(s.think("") + contentBlock(`{"type":"redacted_thinking","data":"x"}`) + s.say("a") + s.think("more") + s.call("1", "f", "{}") + s.stop).step()
	s.restart().ask(history...)
	s.holds(`[{"signature":"sig","thinking":"","type":"thinking"},{"data":"x","type":"redacted_thinking"},{"type":"text","text":"a"},` +
		`{"signature":"sig","thinking":"more","type":"thinking"},{"type":"tool_use"`)
}

func TestClaudesThinkingIsLeftOutAfterARewrite(t *testing.T) {
	s := newStub(t, anthropicSpeech).as("", "claude-5")
	history := s.thinks("early").step(&Message{Role: System, Text: "Monday"}, greeting)
	history[0] = &Message{Role: System, Text: "Tuesday"}
	history = s.thinks("late").step(history...)
	s.ask(history...)
	s.extends()
	s.holds("!early", "late")
	s.request.Tools = []ToolSpec{{Name: "f"}}
	s.ask(history...)
	s.holds("!late")
}

func TestAReasoningItemStaysWithItsFollower(t *testing.T) {
	s := newStub(t, responsesSpeech)
	message := itemDone(`{"type":"message","id":"msg_1","phase":"commentary","content":[{"text":"a"}]}`)
	s.ask(s.streams(s.think("first") + message + s.think("trailing") + s.stop).step()...)
	s.holds(`"encrypted_content":"first"},{"type":"message","id":"msg_1"`, `"phase":"commentary"`, "!trailing")
	s.ask(s.streams(message + s.stop).step()...)
	s.holds(`"phase":"commentary"`, "!msg_1")
}
