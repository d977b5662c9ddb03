package bus

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/journal"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The last event is never published, so only the heartbeat can find it.
func TestAFeedGetsEachEventOnceOverALossySubject(t *testing.T) {
	const total = 300
	store, err := journal.Open(vfs.NewMem(), "j", zerolog.Nop())
	must(t, err)
	defer store.Close()
	server, err := Start(Passwords{Client: "c", Observer: "o"}, zerolog.Nop())
	must(t, err)
	defer server.Close()
	feed, err := OpenFeed(server.Conn, store, "c", func(_, path string) string { return path }, zerolog.Nop())
	must(t, err)
	defer feed.Close()
	got := make(chan uint64, 2*total)
	feed.Listen(func(*events.Event) bool { return true }, func(e *events.Event) { got <- e.Seq })

	rng := rand.New(rand.NewPCG(1, 0))
	var published [][]byte
	for seq := uint64(1); seq <= total; seq++ {
		if seq == total {
			must(t, server.Conn.Publish(events.EventSubject("c"), published[total-2]))
			for feed.Head() < total-1 {
				time.Sleep(time.Millisecond)
			}
		}
		sealed, _ := events.Seal(events.Event{Conversation: "c", Seq: seq, Kind: events.Message})
		must(t, store.Append([]events.Sealed{sealed}, nil))
		published = append(published, sealed.JSON)
		for n := rng.IntN(3); n > 0 && seq < total; n-- {
			must(t, server.Conn.Publish(events.EventSubject("c"), published[max(len(published)-1-rng.IntN(3), 0)]))
		}
	}
	for want := uint64(1); want <= total; want++ {
		select {
		case seq := <-got:
			if seq != want {
				t.Fatalf("got event %d, want %d", seq, want)
			}
		case <-time.After(time.Minute):
			t.Fatalf("event %d never came", want)
		}
	}
}
