package web

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"orkas/events"
)

// teamTurn is a turn in which a worker runs a command that the user has to allow.
func teamTurn(turn int) []*events.Event {
	event := func(kind events.Kind, from, to string, task int, data events.Data) *events.Event {
		return &events.Event{Kind: kind, From: from, To: strings.Fields(to), Task: task, Turn: turn, Data: data}
	}
	const length = 14
	all := []*events.Event{
		event(events.TurnStarted, events.Floor, "", 0, events.Data{}),
		event(events.Message, "user", "commander", 0, events.Data{Text: "Clean up"}),
		event(events.ModelReply, "commander", "", 0, events.Data{Calls: []events.Call{{ID: "d"}}}),
		event(events.Message, "commander", "coder", turn, events.Data{Text: "Remove it", Call: "d"}),
		event(events.TaskStarted, events.Floor, "coder", turn, events.Data{}),
		event(events.ModelReply, "coder", "", turn, events.Data{Text: "On it", Calls: []events.Call{{ID: "c"}}, Usage: &events.Usage{InputTokens: 7}}),
		event(events.ToolCall, "coder", events.Tools, turn, events.Data{Call: "c", Tool: "bash", Arguments: `{"command":"rm -r a"}`}),
		event(events.ApprovalRequest, events.Tools, "user coder", turn, events.Data{Call: "c"}),
		event(events.Approval, "user", "_tools coder", turn, events.Data{Answers: uint64((turn-1)*length + 8), Status: events.AllowedOnce}),
		event(events.ToolResult, events.Tools, "coder", turn, events.Data{Call: "c", Status: events.Done}),
		event(events.Message, "coder", "commander", turn, events.Data{Text: "Gone", Call: "d"}),
		event(events.TaskEnded, events.Floor, "coder", turn, events.Data{Status: events.Done}),
		event(events.Message, "commander", "user", 0, events.Data{Text: "Clean", Seen: uint64((turn-1)*length + 2)}),
		event(events.TurnEnded, events.Floor, "", 0, events.Data{Status: events.Done}),
	}
	for i, e := range all {
		e.Seq = uint64((turn-1)*length + i + 1)
		e.Time = time.Unix(int64(e.Seq), 0)
	}
	return all
}

func folded(as string, turns int) *view {
	v := newView(as)
	for turn := range turns {
		for _, e := range teamTurn(turn + 1) {
			v.apply(e)
		}
	}
	return v
}

func TestSlices(t *testing.T) {
	for as, want := range map[string]string{
		"":          "message2 message4 work6 ask8allowed_once message11 message13 ",
		"coder":     "message4 work6 ask8allowed_once message11 ",
		"commander": "message2 message4 message11 message13 ",
	} {
		var got strings.Builder
		for _, it := range folded(as, 1).chat.items {
			fmt.Fprintf(&got, "%s%d%s ", it.Kind, it.ID, it.Status)
		}
		if got.String() != want {
			t.Errorf("as %q: got %q, want %q", as, &got, want)
		}
	}
}

func TestTimeline(t *testing.T) {
	b := folded("", 1).board()
	var got strings.Builder
	for _, s := range b.Spans {
		fmt.Fprintf(&got, "%s %d-%d ", s.Agent, s.Start.Unix(), s.End.Unix())
	}
	if want := "commander 2-4 coder 5-12 commander 11-13 "; got.String() != want || b.Tasks[0].Usage.InputTokens != 7 {
		t.Errorf("got %q, want %q; the task is %+v", &got, want, b.Tasks[0])
	}
}

func note(into map[uint64]string, items []*item) {
	for _, it := range items {
		raw, _ := json.Marshal(it)
		into[it.ID] = string(raw)
	}
}

// A window that catches up at random moments, and one that pages back from the end, both come to hold the whole chat.
func TestWindowsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	v, cursor := newView(""), uint64(0)
	followed, paged, want := map[uint64]string{}, map[uint64]string{}, map[uint64]string{}
	for turn := range 200 {
		for _, e := range teamTurn(turn + 1) {
			if v.apply(e); random.IntN(5) == 0 {
				note(followed, v.since(cursor).Items)
				cursor = e.Seq
			}
		}
	}
	note(followed, v.since(cursor).Items)
	for p := v.before(0); ; p = v.before(p.Items[0].ID) {
		if note(paged, p.Items); !p.More {
			break
		}
	}
	if note(want, v.chat.items); !maps.Equal(followed, want) || !maps.Equal(paged, want) {
		t.Errorf("of %d items, following gave %d and paging %d, or they differ", len(want), len(followed), len(paged))
	}
	if p := v.since(1); !p.Whole || len(p.Items) != pageItems {
		t.Errorf("a window that is far behind got %d items", len(p.Items))
	}
}

func BenchmarkFold10000Messages(b *testing.B) {
	for b.Loop() {
		folded("", 2500)
	}
}
