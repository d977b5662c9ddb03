package floor

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/journal"
	"orkas/projections"
)

// views are all the projections of a conversation.
type views struct {
	State      projections.State
	Transcript []projections.Entry
	Slices     map[string][]uint64
}

func (v *views) apply(e *events.Event) {
	v.State.Apply(e)
	if entry, ok := projections.Transcribe(e); ok {
		v.Transcript = append(v.Transcript, entry)
	}
	for _, name := range []string{events.User, events.Commander, "ann", "bo"} {
		if projections.InSlice(name, e) {
			v.Slices[name] = append(v.Slices[name], e.Seq)
		}
	}
}

// TestReplayedProjectionsEqualLiveOnes throws random proposals, fitting or not,
// at floors that come and go.
func TestReplayedProjectionsEqualLiveOnes(t *testing.T) {
	store, err := journal.Open(vfs.NewMem(), "j", zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	seen := map[string]bool{}
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		terms := Terms{Conversation: fmt.Sprint(seed), Device: "d", Workspace: "/w", Model: "p/m", MaxParallel: 1 + rng.IntN(3)}
		chair, live := NewChair(terms), views{Slices: map[string][]uint64{}}
		for range 400 {
			if rng.IntN(25) == 0 { // a crash
				terms.Opened = chair.State.Head
				chair = NewChair(terms)
				err = store.Replay(terms.Conversation, chair.Apply)
			}
			from, draft := randomDraft(rng, &chair.State)
			chair.Ticket = draft.ID
			chair.Decide(from, events.Proposal{Drafts: []events.Event{draft}}, events.Now())
			batch, card := chair.Take()
			if err == nil && len(batch) > 0 {
				err = store.Append(batch, card)
			}
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			for _, sealed := range batch {
				live.apply(sealed.Event)
				seen[string(sealed.Event.Kind)+" "+string(sealed.Event.Data.Status)] = true
				seen["blob"] = seen["blob"] || sealed.Blob != nil
			}
			s := &chair.State
			if len(s.Ledger.Running) > terms.MaxParallel || !s.Floor.Unfinished && len(s.Ledger.Running)+len(s.Ledger.Queued)+len(s.Calls.Open) > 0 {
				t.Fatalf("seed %d: too much is open: %+v", seed, s)
			}
		}

		replayed := views{Slices: map[string][]uint64{}}
		if err := store.Replay(terms.Conversation, replayed.apply); err != nil || !reflect.DeepEqual(replayed, live) || !reflect.DeepEqual(replayed.State, chair.State) {
			t.Fatalf("seed %d: the replayed projections differ from the live ones (%v)", seed, err)
		}
		cards, _ := store.Recent("", 0)
		for _, card := range cards {
			if floor := live.State.Floor; card.ID == terms.Conversation && (card.Turn != floor.Turn || card.Unfinished != floor.Unfinished || card.Title != live.State.Title) {
				t.Fatalf("seed %d: the card %+v does not match %+v", seed, card, floor)
			}
		}
	}
	for _, want := range []string{"turn_ended done", "turn_ended failed", "turn_ended stopped", "turn_resumed ", "turn_interrupted parked", "task_ended done", "task_ended skipped", "tool_call ", "blob"} {
		if !seen[want] {
			t.Errorf("no run had a %s", want)
		}
	}
}

func randomDraft(rng *rand.Rand, state *projections.State) (from string, draft events.Event) {
	cost := rng.Float64()
	draft = events.Event{ID: fmt.Sprint(rng.IntN(5000)), Turn: state.Floor.Turn, Data: events.Data{Text: fmt.Sprint("文 ", rng.Int())}}
	if rng.IntN(40) == 0 {
		draft.Data.Text = strings.Repeat(draft.Data.Text, 4000)
	}
	from = events.Commander
	if running := state.Ledger.Running; len(running) > 0 && rng.IntN(3) > 0 {
		draft.Task = running[rng.IntN(len(running))]
		from = state.Ledger.Task(draft.Task).Assignee
	}
	if open := state.Calls.Open[draft.Task]; len(open) > 0 {
		draft.Data.Call = open[rng.IntN(len(open))].ID
	}
	switch n := rng.IntN(100); {
	case n < 5:
		from, draft.Kind = events.User, events.Message
	case n < 6:
		from, draft.Kind = events.User, events.Stop
	case n < 20:
		from, draft.Kind, draft.Data.Automatic = events.User, events.TurnResumed, rng.IntN(2) == 0
	case n < 21:
		from, draft.Kind = events.Host, events.TurnInterrupted
	case n < 22:
		draft.Kind = events.Failure
	case n < 40:
		draft.Data.Call = ""
		draft.Kind, draft.Data.Usage = events.ModelReply, &events.Usage{InputTokens: n, CostUSD: &cost}
		for range 1 + rng.IntN(4) {
			draft.Data.Calls = append(draft.Data.Calls, events.Call{ID: fmt.Sprint(rng.Int()), Tool: "t"})
		}
	case n < 50:
		draft.Kind = events.ToolCall
	case n < 65:
		from, draft.Kind = events.Tools, events.ToolResult
	default:
		draft.Kind, draft.To, draft.Data.Seen = events.Message, []string{[]string{"ann", "bo"}[n%2]}, state.Floor.LastInput
	}
	return from, draft
}
