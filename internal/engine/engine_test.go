package engine

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"orkas/events"
	"orkas/providers"
)

func texts(l *Loop) string {
	var all []string
	for _, m := range l.Question(nil).request.Messages {
		all = append(all, m.Text)
	}
	return strings.Join(all, " ")
}

func TestReadsRunTogetherAndAWriteRunsAlone(t *testing.T) {
	l := New("prompt")
	l.Hear(1, "ask")
	var calls []events.Call
	for id := range strings.FieldsSeq("r1 r2 w3 w4 r5 r6") {
		calls = append(calls, events.Call{ID: id, Tool: id[:1]})
	}
	l.Replied(1, "reply", calls)
	reads := func(tool string) bool { return tool == "r" }
	for _, step := range []struct{ finish, start string }{
		{"", "r1r2"}, {"r2", ""}, {"r1", "w3"}, {"w3", "w4"}, {"w4", "r5r6"}, {"r6", ""}, {"r5", ""},
	} {
		if l.Due() {
			t.Fatal("the model is due while calls are open")
		}
		l.Finished(step.finish, step.finish)
		started := ""
		for _, call := range l.Ready(reads) {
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
	l := New("prompt")
	l.Hear(1, "first")
	seen := l.Question(nil).Seen
	l.Hear(2, "second")
	l.Replied(seen, "calling", []events.Call{{ID: "a"}})
	l.Finished("a", "result")
	if got := texts(l); got != "prompt first calling result second" {
		t.Errorf("the context is %q", got)
	}
	l.Replied(2, "answer", nil)
	if l.Due() {
		t.Error("the model is due after its answer")
	}
}

func TestNothingStartsAfterAStop(t *testing.T) {
	l := New("prompt")
	l.Replied(0, "", []events.Call{{ID: "a"}, {ID: "b"}})
	l.Rest()
	l.Finished("a", "stopped")
	ready := l.Ready(func(string) bool { return false })
	if l.Finished("b", "stopped"); len(ready) > 0 || l.Due() {
		t.Errorf("%v is ready, and due is %v", ready, l.Due())
	}
}

func TestAdoptMendsIDsNamesAndArguments(t *testing.T) {
	l := New("prompt")
	l.Replied(0, "", []events.Call{{ID: "old"}, {ID: "call_2_2"}})
	calls := []events.Call{
		{ID: "exec:2", Tool: "a.b", Arguments: "null"}, {ID: "exec:2"}, {ID: "old", Tool: "t", Arguments: "{"}, {Tool: "t"}, {ID: strings.Repeat("x", 41), Tool: "t"},
	}
	l.Adopt(calls)
	if got, want := fmt.Sprint(calls), "[{exec:2 a_b {}} {call_2_3 unnamed {}} {call_2_4 t {} {call_2_5 t {}} {call_2_6 t {}}]"; got != want {
		t.Errorf("got %s", got)
	}
}

type model func() (providers.Reply, error)

func (m model) Stream(context.Context, providers.Request, func(string)) (providers.Reply, error) {
	return m()
}

func TestAsk(t *testing.T) {
	for name, test := range map[string]struct {
		first providers.Reply
		err   error
		want  string
	}{
		"a passing fault is retried":    {err: &providers.Error{Transient: true}, want: "second <nil>"},
		"a lasting one is not":          {err: &providers.Error{Message: "no"}, want: " no"},
		"an empty reply is retried":     {first: providers.Reply{Text: "\n"}, want: "second <nil>"},
		"one cut before it began fails": {first: providers.Reply{Cut: true}, want: " the model reached its output limit before it wrote anything: ask for less at once, or choose another model"},
		"a cut reply says so":           {first: providers.Reply{Text: "half", Cut: true}, want: "half" + cutNote + " <nil>"},
	} {
		asked := 0
		reply, err := New("").Question(nil).Ask(t.Context(), model(func() (providers.Reply, error) {
			if asked++; asked == 1 {
				return test.first, test.err
			}
			return providers.Reply{Text: "second"}, nil
		}), nil)
		if got := fmt.Sprint(reply.Text, " ", err); got != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTheStepLimitIsForOnePieceOfWork(t *testing.T) {
	l, answer := New(""), model(func() (providers.Reply, error) { return providers.Reply{Text: "answer"}, nil })
	for range MaxSteps {
		l.Replied(0, "", nil)
	}
	_, atLimit := l.Question(nil).Ask(t.Context(), answer, nil)
	l.Rest()
	if _, afterRest := l.Question(nil).Ask(t.Context(), answer, nil); atLimit == nil || afterRest != nil {
		t.Errorf("got %v, then %v", atLimit, afterRest)
	}
}
