package evolution

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/journal"
	"orkas/providers"
)

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

// world is an engine on a real journal, and its model.
type world struct {
	*Engine
	tb    testing.TB
	terms Terms
	// answer, if set, gives the model's calls.
	answer func(agent string) ([]events.Call, error)
	tokens int

	mu    sync.Mutex
	asked []string
	// digest is the latest that the model was given.
	digest string
}

func newWorld(tb testing.TB) *world {
	w := &world{Engine: &Engine{Store: Store{home.Home(tb.TempDir())}}, tb: tb, tokens: 100}
	w.open()
	tb.Cleanup(func() { must(0, w.Journal.Close()) })
	w.terms = Terms{
		Team:  config.Team{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "outsider", External: &config.External{}}},
		Model: func() providers.Model { return w }, Route: Route{Model: "m/m"},
	}
	return w
}

func (w *world) open() { w.Journal = must(journal.Open(vfs.Default, w.Home.Journal(), zerolog.Nop())) }

// away lets time pass with no host, which spares the fake clock Pebble's ten ticks a second.
func (w *world) away(d time.Duration) {
	must(0, w.Journal.Close())
	time.Sleep(d)
	w.open()
}

func onFakeClock(t *testing.T, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) { test(t, newWorld(t)) })
}

func (w *world) Window() int { return 0 }

func (w *world) Stream(_ context.Context, request providers.Request, _ providers.Listener) (answer providers.Answer, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.digest = request.Messages[1].Text
	agent, _, _ := strings.Cut(strings.TrimPrefix(w.digest, "Reflect on the agent "), ".")
	w.asked, answer.Usage = append(w.asked, agent), &events.Usage{InputTokens: w.tokens}
	if w.answer != nil && len(request.Messages) == 2 {
		answer.Calls, err = w.answer(agent)
	}
	return answer, err
}

// expect checks who has been reflected on since it was last called.
func (w *world) expect(agents string) {
	w.tb.Helper()
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := strings.Join(w.asked, " "); got != agents {
		w.tb.Fatalf("reflected on %q, want %q", got, agents)
	}
	w.asked = nil
}

// work journals a new conversation in which an agent makes so many calls, and the user then replies.
func (w *world) work(agent string, calls int, reply string) string {
	return w.workOn(w.Journal.Device(), agent, calls, reply)
}

func (w *world) workOn(device, agent string, calls int, reply string) string {
	id := events.NewID()
	var batch []events.Sealed
	add := func(kind events.Kind, from, to string, task int, data events.Data) {
		batch = append(batch, must(events.Seal(events.Event{
			Conversation: id, Seq: uint64(len(batch) + 1), Time: events.Now(), Device: device, Kind: kind, From: from, To: []string{to}, Task: task, Data: data,
		})))
	}
	add(events.Message, events.Commander, agent, 1, events.Data{Text: fmt.Sprint("Make ", calls, " calls")})
	for range calls {
		add(events.ToolCall, agent, events.Tools, 1, events.Data{Tool: "bash"})
	}
	add(events.TaskEnded, events.Floor, agent, 1, events.Data{Status: events.Done})
	add(events.Message, events.User, events.Commander, 0, events.Data{Text: reply})
	must(0, w.Journal.Append(batch, &journal.Card{ID: id, Updated: events.Now()}))
	return id
}

// reflect runs a round, and returns each agent's verdict.
func (w *world) reflect(only string) map[string]control.Verdict {
	verdicts := map[string]control.Verdict{}
	for _, verdict := range must(w.Reflect(w.tb.Context(), w.terms, only)).Verdicts {
		verdicts[verdict.Agent] = verdict
	}
	return verdicts
}

// watch starts the rounds' clock, and the background on those terms.
func (w *world) watch(stored Stored) {
	must(0, w.AfterTurn(w.tb.Context(), w.terms))
	go w.Watch(w.tb.Context(), stored, func(work func()) { work() })
}
