package acp

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"orkas/events"
)

// listener plays events to a view in which the tutor, on task 1, and the commander both face the user.
type listener struct {
	*view
	heard strings.Builder
}

func newListener() *listener {
	l := new(listener)
	l.view = newView(func(update sdk.SessionUpdate) {
		if chunk := update.AgentMessageChunk; chunk != nil {
			l.heard.WriteString(chunk.Content.Text.Text)
		}
	})
	l.show(&events.Event{Seq: 1, Kind: events.TurnStarted, Turn: 1})
	l.show(&events.Event{Seq: 2, Kind: events.Message, From: events.User, To: []string{"tutor"}, Task: 1})
	return l
}

func (l *listener) play(kind events.Kind, task, millisecond int, text string) {
	e := &events.Event{
		Kind: kind, Task: task, From: []string{events.Commander, "tutor"}[task], Time: time.UnixMilli(int64(millisecond)),
		Data: events.Data{Text: text, Model: "a/b"},
	}
	if kind.Durable() {
		l.show(e)
	} else {
		l.stream(e)
	}
}

func TestTextIsNeitherDoubledNorLost(t *testing.T) {
	type step struct {
		kind     events.Kind
		task, at int
		text     string
	}
	const delta, reply, retry = events.Delta, events.ModelReply, events.Notice
	for name, test := range map[string]struct {
		steps []step
		want  string
	}{
		"the end is dropped":    {[]step{{delta, 0, 1, "ab"}, {reply, 0, 2, "abcd"}}, "abcd"},
		"the middle is dropped": {[]step{{delta, 0, 1, "a"}, {delta, 0, 1, "c"}, {reply, 0, 2, "abc"}}, "ac" + startedOver + "abc"},
		"a retry agrees":        {[]step{{delta, 0, 1, "ab"}, {retry, 0, 2, ""}, {delta, 0, 3, "a"}, {delta, 0, 3, "bc"}, {reply, 0, 4, "abc"}}, "abc"},
		"a retry differs":       {[]step{{delta, 0, 1, "ab"}, {retry, 0, 2, ""}, {delta, 0, 3, "a"}, {delta, 0, 3, "x"}, {reply, 0, 4, "axy"}}, "ab" + startedOver + "axy"},
		"the reply is trimmed":  {[]step{{delta, 0, 1, "\nab \n"}, {reply, 0, 2, "ab"}}, "\nab \n"},
		"the journal overtakes": {[]step{{reply, 0, 2, "ab"}, {delta, 0, 1, "a"}, {delta, 0, 2, "b"}, {delta, 0, 3, "c"}, {reply, 0, 4, "cd"}}, "ab\n\ncd"},
		"two speak at once": {
			[]step{{delta, 0, 1, "a"}, {delta, 1, 1, "x"}, {reply, 1, 2, "xy"}, {delta, 0, 3, "b"}, {reply, 0, 4, "ab"}}, "ab\n\n**tutor:**\n\nxy",
		},
		"the second outlasts the first": {
			[]step{{delta, 0, 1, "a"}, {delta, 1, 1, "x"}, {reply, 0, 2, "a"}, {delta, 1, 3, "y"}, {reply, 1, 4, "xy"}}, "a\n\n**tutor:**\n\nxy",
		},
	} {
		l := newListener()
		for _, s := range test.steps {
			l.play(s.kind, s.task, s.at, s.text)
		}
		if got := l.heard.String(); got != test.want {
			t.Errorf("%s: heard %q, want %q", name, got, test.want)
		}
	}
}

func TestAReplyThatIsJoinedMidwayComesWhole(t *testing.T) {
	l := newListener()
	l.tuneIn()
	l.play(events.Delta, 0, 1, "b")
	if l.play(events.ModelReply, 0, 2, "ab"); l.heard.String() != "ab" {
		t.Errorf("heard %q", &l.heard)
	}
}

func TestTheLastWordIsTheCommittedReply(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		l, text, lossy := newListener(), "", random.IntN(2) == 0
		for range 1 + random.IntN(3) {
			l.play(events.Notice, 0, 1, "")
			text = ""
			for range 1 + random.IntN(5) {
				piece := []string{"a", "ab", "ก", "ข"}[random.IntN(4)]
				if text += piece; !lossy || random.IntN(4) > 0 {
					l.play(events.Delta, 0, 1, piece)
				}
			}
		}
		l.play(events.ModelReply, 0, 2, text)
		if attempts := strings.Split(l.heard.String(), startedOver); attempts[len(attempts)-1] != text {
			t.Fatalf("heard %q, want it to end with %q", attempts, text)
		}
	}
}
