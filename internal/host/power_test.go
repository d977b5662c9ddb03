//go:build linux

package host

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/nats-io/nats.go"

	"orkas/events"
	"orkas/internal/control"
	"orkas/projections"
)

var seed = flag.Uint64("seed", 1, "seed of the power-cut test")

// aftermath is what a power cut leaves.
type aftermath struct {
	name  string
	disk  *vfs.MemFS
	files map[string]string
	// acknowledged is every event that anyone has been shown.
	acknowledged []string
}

// TestPowerCutAtEveryWrite records what a cut would leave before each write of
// a team turn, and recovers from every one of those. It then cuts the power
// again during each recovery: at every write of a few, and at one of the rest.
func TestPowerCutAtEveryWrite(t *testing.T) {
	t.Logf("-seed %d", *seed)
	rng := rand.New(rand.NewPCG(*seed, 0))
	w := newWorld(t, teamJob)
	first := w.finishJob(aftermath{name: "start", disk: vfs.NewCrashableMem(), files: map[string]string{"input": "the input\n", "effects": ""}}, rng)

	var midTurn, tried int
	for _, cut := range first {
		again := w.finishJob(cut, rng)
		if len(cut.acknowledged) > 0 {
			midTurn++
		}
		if len(cut.acknowledged) == 0 || midTurn%12 != 6 {
			at := rng.IntN(len(again))
			again = again[at : at+1]
		}
		for _, cut := range again {
			w.finishJob(cut, rng)
		}
		tried += 1 + len(again)
	}
	t.Logf("recovered from %d cuts, of which %d in the first run and %d of those in its turn", tried, len(first), midTurn)
	if midTurn < 12 {
		t.Errorf("only %d cuts fell in the turn", midTurn)
	}
}

// finishJob starts a host on what a cut left, gets the job done and checks it.
// It returns what a cut before each of its own writes would have left.
func (w *world) finishJob(from aftermath, rng *rand.Rand) []aftermath {
	for name, content := range from.files {
		w.write(name, content)
	}
	recorder := &cutRecorder{world: w, from: from, rng: rng, acknowledged: slices.Clone(from.acknowledged)}
	r := w.startOn(errorfs.Wrap(from.disk, errorfs.InjectorFunc(recorder.beforeOperation)), Options{})
	_, err := r.bus.Conn.Subscribe(events.EventSubject(events.All), recorder.acknowledge)
	must(w.t, err)
	fail := func(format string, args ...any) {
		w.t.Helper()
		w.t.Fatalf("after the cut at %s: %s", from.name, fmt.Sprintf(format, args...))
	}

	listings, err := r.client.List(w.ctx, control.Query{})
	must(w.t, err)
	asked, replies := len(w.model.Requests()), 0
	var id string
	if len(listings) == 0 {
		id = r.send("", "team job").Conversation
	} else {
		id = listings[0].ID
		replies = count(r.history(id), func(e *events.Event) bool { return e.Data.Usage != nil })
	}
	listing, err := r.client.Find(w.ctx, control.Query{ID: id})
	must(w.t, err)
	turn := r.client.Turn(listing, w.terminal())
	if outcome := r.wait(turn); outcome.Answer != "The job is done." {
		fail("the turn ended %+v", outcome)
	}

	stored := map[string]bool{}
	must(w.t, r.journal.Scan(id, 0, func(raw []byte) error { stored[string(raw)] = true; return nil }))
	for _, raw := range from.acknowledged {
		if !stored[raw] {
			fail("an acknowledged event is lost: %s", raw)
		}
	}
	if asked = len(w.model.Requests()) - asked; replies+asked != 8 {
		fail("the model was asked %d times after %d of its 8 replies were journaled", asked, replies)
	}
	if fault := w.checkJob(r.history(id)); fault != "" {
		fail("%s", fault)
	}
	r.stop()
	return recorder.cuts
}

// checkJob checks a finished teamJob: every side effect happened once, unless
// the model was told that its outcome is unknown, and then at most once.
func (w *world) checkJob(all []*events.Event) (fault string) {
	var state projections.State
	unknown := map[string]bool{}
	arguments := map[string]string{}
	for i, e := range all {
		if state.Apply(e); e.Seq != uint64(i+1) {
			return fmt.Sprintf("event %d has number %d", i+1, e.Seq)
		}
		call := fmt.Sprint(e.Task, e.Data.Call)
		if e.Kind == events.ToolCall {
			arguments[call] = e.Data.Arguments
		} else if e.Kind == events.ToolResult && e.Data.Status == events.Failed {
			if e.Data.Tool == "read_file" || !strings.Contains(e.Data.Text, "outcome unknown") {
				return "a call failed: " + e.Data.Text
			}
			unknown[arguments[call]] = true
		}
	}
	effects := w.read("effects") + w.read("input")
	for _, mark := range []string{"one", "two", "commander", "edited"} {
		excused := false
		for call := range unknown {
			excused = excused || strings.Contains(call, mark)
		}
		if times := strings.Count(effects, mark); times > 1 || times == 0 && !excused {
			return fmt.Sprintf("the effect %q happened %d times", mark, times)
		}
	}
	if n := count(all, func(e *events.Event) bool { return e.From == events.User && e.Kind == events.Message }); n != 1 {
		return fmt.Sprintf("the user's message is there %d times", n)
	}
	if len(state.Ledger.Tasks) != 2 || len(state.Calls.Open) != 0 {
		return fmt.Sprintf("the turn left %+v and %+v", state.Ledger, state.Calls)
	}
	return ""
}

type cutRecorder struct {
	world *world
	from  aftermath
	rng   *rand.Rand

	mu           sync.Mutex
	acknowledged []string
	cuts         []aftermath
}

func (c *cutRecorder) acknowledge(msg *nats.Msg) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.acknowledged = append(c.acknowledged, string(msg.Data))
}

// beforeOperation looks at the outside world before it clones the disk, so
// that whatever it saw there really happened before the cut.
func (c *cutRecorder) beforeOperation(op errorfs.Op) error {
	if op.Kind.ReadOrWrite() == errorfs.OpIsRead {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	cut := aftermath{
		name:         fmt.Sprintf("%s/write %d", c.from.name, len(c.cuts)),
		files:        map[string]string{"input": c.world.read("input"), "effects": c.world.read("effects")},
		acknowledged: slices.Clone(c.acknowledged),
	}
	cut.disk = c.from.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: c.rng.IntN(3) * 50, RNG: c.rng})
	c.cuts = append(c.cuts, cut)
	return nil
}
