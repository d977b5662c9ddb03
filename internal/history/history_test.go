package history

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/recall"
	"orkas/journal"
)

// countingLock counts the batches of conversations that are read.
type countingLock struct {
	sync.Mutex
	batches int
}

func (l *countingLock) Lock() { l.Mutex.Lock(); l.batches++ }

type fixture struct {
	testing.TB
	*History
	reads countingLock
	clock int64
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{TB: t}
	j, err := journal.Open(vfs.Default, t.TempDir(), zerolog.Nop())
	f.check(err)
	f.History = &History{Lazy: recall.Lazy{Dir: t.TempDir()}, Journal: j, Deletions: &f.reads}
	t.Cleanup(func() { f.check(f.Close()); f.check(j.Close()) })
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// say appends a message, with a card unless that is nil.
func (f *fixture) say(id, text string, card *journal.Card) {
	head, err := f.Journal.Head(id)
	f.check(err)
	f.clock++
	e := events.Event{Conversation: id, Seq: head + 1, Time: time.UnixMilli(f.clock), Kind: events.Message, From: events.User, Data: events.Data{Text: text}}
	sealed, err := events.Seal(e)
	if f.check(err); card != nil {
		card.ID, card.Updated = id, e.Time
	}
	f.check(f.Journal.Append([]events.Sealed{sealed}, card))
}

func (f *fixture) expect(query, want string, batches int) {
	f.Helper()
	f.reads.batches = 0
	found, err := f.Search(f.Context(), control.Search{Text: query}, nil)
	f.check(err)
	var got []string
	for _, hit := range found.Hits {
		got = append(got, fmt.Sprint(hit.Conversation, hit.Seq))
	}
	if strings.Join(got, " ") != want || f.reads.batches != batches {
		f.Errorf("%s is in %v after %d batches; want %q after %d", query, got, f.reads.batches, want, batches)
	}
}

func TestOnlyWhatChangedIsRead(t *testing.T) {
	f := newFixture(t)
	f.say("a", "apple", &journal.Card{})
	f.say("b", strings.Repeat("a long banana ", 10_000)+"ending", &journal.Card{Unfinished: true})
	f.expect("ending", "b1", 1)
	f.expect("banana", "b1", 0)

	f.say("b", "in the middle of a turn", nil)
	f.expect("middle", "b2", 1)

	f.check(f.Journal.Delete("a"))
	f.say("a", "another history", &journal.Card{})
	f.expect("apple", "", 1)
	f.expect("history", "a1", 0)

	f.check(f.Journal.Delete("b"))
	f.expect("banana", "", 0)
}

func TestForgottenConversationsLeaveTogetherEvenAfterARestart(t *testing.T) {
	f := newFixture(t)
	for _, id := range []string{"a", "b", "c"} {
		f.say(id, "apple", &journal.Card{})
	}
	f.expect("apple", "a1 b1 c1", 1)
	segments := func() []string { names, _ := filepath.Glob(filepath.Join(f.Dir, "*.zap")); return names }
	before, forgotten := segments(), &Forgotten{Dir: filepath.Join(t.TempDir(), "forgotten"), Index: &f.Lazy}
	f.check(forgotten.Add("a"))
	f.check(forgotten.Add("b"))
	if now := segments(); !slices.Equal(now, before) {
		t.Errorf("%v were rewritten as %v before the purge", before, now)
	}

	f.check(f.Close())
	f.History = &History{Lazy: recall.Lazy{Dir: f.Dir}}
	f.check((&Forgotten{Dir: forgotten.Dir, Index: &f.Lazy}).Purge())
	index, err := f.Get()
	f.check(err)
	stamps, err := index.Stamps()
	if left := slices.Collect(maps.Keys(stamps)); err != nil || !slices.Equal(left, []string{"c"}) {
		t.Errorf("the index has %v, %v", left, err)
	}
}

func TestALongMessageCrowdsOutNoOther(t *testing.T) {
	f := newFixture(t)
	f.say("a", strings.Repeat("error error\n", 50_000), &journal.Card{})
	f.say("a", "that error is harmless", &journal.Card{})
	f.say("b", "and this error is one that we have seen before", &journal.Card{})
	f.expect("error", "a1 a2 b1", 1)
}

// BenchmarkCatchUp searches 10,000 conversations, of which none has changed.
func BenchmarkCatchUp(b *testing.B) {
	f := newFixture(b)
	for n := range 10_000 {
		f.say(fmt.Sprint("c", n, "#"), fmt.Sprint("message ", n), &journal.Card{Title: "A title of the usual length", Workspace: "/a/workspace"})
	}
	f.expect("77", "c77#1", 10)
	for b.Loop() {
		f.expect("77", "c77#1", 0)
	}
}
