package engine

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"orkas/events"
	"orkas/providers"
)

var quiet = providers.Listener{Delta: func(providers.Delta) {}, Notice: func(string) {}}

func manners(tool string) Manner { return map[string]Manner{"w": Writes, "d": Delegates}[tool] }

func texts(l *Loop) string {
	var all []string
	for _, m := range l.Question().history.messages {
		all = append(all, m.Text)
	}
	return strings.Join(all, " ")
}

func TestReadsRunTogetherAndAWriteRunsAlone(t *testing.T) {
	l := New("prompt", nil)
	l.Hear(1, "ask")
	var calls []events.Call
	for id := range strings.FieldsSeq("r1 r2 w3 w4 r5 r6") {
		calls = append(calls, events.Call{ID: id, Tool: id[:1], Arguments: id})
	}
	l.Replied(9, events.Data{Seen: 1, Text: "reply", Calls: calls}, manners)
	for _, step := range []struct{ finish, start string }{
		{"", "r1r2"}, {"r2", ""}, {"r1", "w3"}, {"w3", "w4"}, {"w4", "r5r6"}, {"r6", ""}, {"r5", ""},
	} {
		if l.Due() {
			t.Fatal("the model is due while calls are open")
		}
		l.Finished(step.finish, step.finish, nil)
		started := ""
		for _, call := range l.Ready() {
			l.Started(call.ID)
			started += call.ID
		}
		if started != step.start {
			t.Fatalf("after %q, %q started, want %q", step.finish, started, step.start)
		}
	}
	if got := texts(l); !l.Due() || got != "prompt ask reply r1 r2 w3 w4 r5 r6" {
		t.Errorf("the context is %q", got)
	}
}

func TestAMessageStandsWhereTheModelFirstSawIt(t *testing.T) {
	l := New("prompt", nil)
	l.Hear(1, "first")
	seen := l.Question().Seen
	l.Hear(2, "second")
	l.Replied(9, events.Data{Seen: seen, Text: "calling", Calls: []events.Call{{ID: "a"}}}, manners)
	l.Finished("a", "result", nil)
	if got := texts(l); got != "prompt first calling result second" {
		t.Errorf("the context is %q", got)
	}
	l.Replied(9, events.Data{Seen: 2, Text: "answer", Calls: nil}, manners)
	if l.Due() {
		t.Error("the model is due after its answer")
	}
}

func TestNothingStartsAfterAStop(t *testing.T) {
	l := New("prompt", nil)
	l.Replied(9, events.Data{Seen: 0, Text: "", Calls: []events.Call{{ID: "a"}, {ID: "b"}}}, manners)
	l.Rest()
	l.Finished("a", "stopped", nil)
	ready := l.Ready()
	if l.Finished("b", "stopped", nil); len(ready) > 0 || l.Due() {
		t.Errorf("%v is ready, and due is %v", ready, l.Due())
	}
}

func TestAdoptMendsIDsNamesAndArguments(t *testing.T) {
	l := New("prompt", nil)
	l.Replied(9, events.Data{Seen: 0, Text: "", Calls: []events.Call{{ID: "old"}, {ID: "call_2_2"}}}, manners)
	calls := []events.Call{
		{ID: "exec:2", Tool: "a.b", Arguments: "null"}, {ID: "exec:2"}, {ID: "old", Tool: "t", Arguments: "{"}, {Tool: "t"}, {ID: strings.Repeat("x", 41), Tool: "t"},
	}
	l.Adopt(calls)
	if got, want := fmt.Sprint(calls), "[{exec:2 a_b {}} {call_2_3 unnamed {}} {call_2_4 t {} {call_2_5 t {}} {call_2_6 t {}}]"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestRepeats(t *testing.T) {
	// A comma ends a reply. A result is "." or, with a nudge, "!".
	for calls, want := range map[string]string{
		"r1, r1, r1, r1, r1":             "..!! stuck",
		"r1, r1, r1, r2, r1, r1, r1, w1": "..!...!.",
		"w1 w1 w1 w1 w1 w1":              ".... stuck",
		"d1 d1 d1 d1 d1 d1":              "......",
		"d1, d1, d1, d1, d1":             "..!! stuck",
	} {
		l, got := New("prompt", nil), ""
		for n, reply := range strings.Split(calls, ",") {
			var data events.Data
			for i, call := range strings.Fields(reply) {
				// Spacing and order make no difference.
				arguments := []string{`{"a":%s,"b":0}`, `{ "b": 0, "a": %s }`}[n%2]
				data.Calls = append(data.Calls, events.Call{ID: fmt.Sprint(n, i), Tool: call[:1], Arguments: fmt.Sprintf(arguments, call[1:])})
			}
			l.Replied(uint64(n), data, manners)
			for len(l.Ready()) > 0 {
				l.Finished(l.Ready()[0].ID, "result", nil)
				got += "."
			}
			if strings.Contains(l.history.messages[len(l.history.messages)-1].Text, "in a row") {
				got = got[:len(got)-1] + "!"
			}
		}
		if l.Stuck() != nil {
			got += " stuck"
		}
		if got != want {
			t.Errorf("%s: got %q", calls, got)
		}
	}
}

type model func() (providers.Answer, error)

func (m model) Window() int { return 0 }

func (m model) Stream(context.Context, providers.Request, providers.Listener) (providers.Answer, error) {
	return m()
}

func TestAsk(t *testing.T) {
	for name, test := range map[string]struct {
		first providers.Reply
		begun bool
		err   error
		want  string
	}{
		"a reply that broke off is asked for again": {begun: true, err: &providers.Error{Class: providers.Network}, want: "second <nil>"},
		"a filtered one is not":                     {begun: true, err: &providers.Error{Class: providers.Policy, Message: "no"}, want: " no"},
		"nor is one that the rotator gave up":       {err: &providers.Error{Class: providers.Network, Message: "no"}, want: " no"},
		"an empty reply is retried":                 {first: providers.Reply{Text: "\n"}, want: "second <nil>"},
		"one cut before it began fails":             {first: providers.Reply{Cut: true}, want: " the model reached its output limit before it wrote anything: ask for less at once, or choose another model"},
		"a cut reply says so":                       {first: providers.Reply{Text: "half", Cut: true}, want: "half" + cutNote + " <nil>"},
	} {
		asked := 0
		reply, err := New("", nil).Question().Ask(t.Context(), model(func() (providers.Answer, error) {
			if asked++; asked == 1 {
				return providers.Answer{Reply: test.first, Begun: test.begun}, test.err
			}
			return providers.Answer{Reply: providers.Reply{Text: "second"}}, nil
		}), 1, quiet)
		if got := fmt.Sprint(reply.Text, " ", err); got != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTheStepLimitIsForOnePieceOfWork(t *testing.T) {
	l, answer := New("", nil), model(func() (providers.Answer, error) { return providers.Answer{Reply: providers.Reply{Text: "answer"}}, nil })
	l.Replied(1, events.Data{}, manners)
	_, atLimit := l.Question().Ask(t.Context(), answer, 1, quiet)
	l.Rest()
	if _, afterRest := l.Question().Ask(t.Context(), answer, 1, quiet); atLimit == nil || afterRest != nil {
		t.Errorf("got %v, then %v", atLimit, afterRest)
	}
}
