package providers

import (
	"errors"
	"testing"
)

// FuzzStreams has whatever a server streams give a classified error, or a reply that can be sent back.
func FuzzStreams(f *testing.F) {
	var stubs []*stub
	for i, s := range speeches {
		stubs = append(stubs, newStub(f, s))
		f.Add(uint8(i), s.think("hm")+s.say("ok")+s.call("a", "read_file", `{"path":"x"}`)+s.call("a", "bash", "{")+s.stop)
		f.Add(uint8(i), s.say("half")+s.overloaded)
	}
	f.Fuzz(func(t *testing.T, wire uint8, stream string) {
		s := stubs[int(wire)%len(stubs)]
		s.TB = t
		reply, err := s.restart().streams(stream).try()
		if _, classified := errors.AsType[*Error](err); err != nil && !classified {
			t.Fatalf("%v has no class", err)
		} else if err != nil {
			return
		}
		history := []*Message{{Role: Assistant, Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning}}
		for _, call := range reply.Calls {
			history = append(history, &Message{Role: Tool, CallID: call.ID, Text: "done"})
		}
		s.streams(s.say("ok") + s.stop).ask(append(history, greeting)...)
	})
}
