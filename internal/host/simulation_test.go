//go:build linux

package host

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/projections"
)

var simulations = flag.Uint64("simulations", 40, "how many seeds the simulation tries")

// dice is a model that does anything that a model may, until it has run out of whims and only answers.
type dice struct {
	mu       sync.Mutex
	random   *rand.Rand
	whims    int
	secrets  int
	requests []string
	// mute is a request that gets empty replies, which is a transient failure, until muted is used up.
	mute  string
	muted int
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (d *dice) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	d.mu.Lock()
	d.requests = append(d.requests, string(body))
	delta, status := d.reply(strings.Contains(string(body), "You are the commander"))
	if d.muted == 0 && d.whims > 0 && strings.Contains(string(body), "one step towards") && d.random.IntN(15) == 0 {
		d.mute, d.muted = string(body), 3
	}
	if d.muted > 0 && d.mute == string(body) {
		d.muted, delta, status = d.muted-1, "{}", http.StatusOK
	}
	pause := time.Duration(d.random.IntN(4)) * time.Millisecond
	d.mu.Unlock()
	time.Sleep(pause)
	w.WriteHeader(status)
	fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}],\"usage\":{\"prompt_tokens\":10,\"completion_tokens\":0}}\n\ndata: [DONE]\n\n", delta)
}

func (d *dice) reply(commander bool) (delta string, status int) {
	d.whims--
	switch n := d.random.IntN(100); {
	case d.whims < 0, n < 25, !commander && n < 50:
		return fmt.Sprintf(`{"content":"Done. %s"}`, pick(d.random, "", "<handback />")), http.StatusOK
	case n < 28, !commander && n < 62:
		return "{}", http.StatusBadRequest
	}
	var calls []string
	for i := range 1 + d.random.IntN(3) {
		tool, arguments := d.call(commander)
		calls = append(calls, fmt.Sprintf(`{"index":%d,"id":"c%[1]d","function":{"name":%q,"arguments":%q}}`, i, tool, arguments))
	}
	return `{"tool_calls":[` + strings.Join(calls, ",") + `]}`, http.StatusOK
}

func (d *dice) call(commander bool) (tool, arguments string) {
	d.secrets++
	agent := pick(d.random, "coder", "writer", "tutor")
	switch n := d.random.IntN(100); {
	case n < 8:
		return "ask_user", `{"question":"Well?"}`
	case n < 12:
		return "bash", fmt.Sprintf(`{"command":"sudo SECRET%d_"}`, d.secrets)
	case n < 20:
		return "write_file", fmt.Sprintf(`{"path":"made%d","content":"SECRET%[1]d_"}`, d.secrets)
	case n < 28, !commander && n < 95:
		return "read_file", fmt.Sprintf(`{"path":"SECRET%d_"}`, d.secrets)
	case n < 55:
		return pick(d.random, "dispatch_to", "hand_off_to"), fmt.Sprintf(`{"to":%q,"message":"job %d"}`, agent, d.secrets)
	case n < 62:
		return "run_worker", fmt.Sprintf(`{"task":"job %d"}`, d.secrets)
	}
	steps := make([]events.Step, 1+d.random.IntN(5))
	for i := range steps {
		steps[i] = events.Step{
			Title: fmt.Sprint("step ", i), Assignee: pick(d.random, agent, "coder", "writer", "analyst", "commander", "user"), WaitFor: []int{},
			OnFailure: pick(d.random, events.AskCommander, events.AbortPlan, events.Continue),
		}
		for before := range i {
			if d.random.IntN(2) == 0 {
				steps[i].WaitFor, steps[i].Input = append(steps[i].WaitFor, before+1), fmt.Sprintf("after {{step_%d.output_summary}}", before+1)
			}
		}
	}
	plan, _ := json.Marshal(map[string][]events.Step{"steps": steps})
	return "plan_set", string(plan)
}

// TestSimulation runs a real host under a model and a user who both act at random, with crashes.
func TestSimulation(t *testing.T) {
	var seen sync.Map
	t.Run("seeds", func(t *testing.T) {
		for n := range *simulations {
			t.Run(fmt.Sprint(*seed*1000+n), func(t *testing.T) {
				t.Parallel()
				for _, e := range simulate(t, *seed*1000+n) {
					seen.Store(strings.TrimSpace(fmt.Sprint(e.Kind, " ", e.Data.Status, e.Data.Cue)), true)
				}
			})
		}
	})
	for _, want := range []string{
		"plan", "floor_moved", "retry", "stop", "turn_waiting", "turn_resumed", "budget_spent", "task_paused blocked", "task_ended skipped",
		"task_ended failed", "approval denied", "turn_closing done", "tool_result donefailure", "tool_result doneend", "aside step",
	} {
		if _, ok := seen.Load(want); !ok && flag.Lookup("test.run").Value.String() == "" {
			t.Errorf("no run had a %s", want)
		}
	}
}

func simulate(t *testing.T, seed uint64) []*events.Event {
	random, model := rand.New(rand.NewPCG(seed, 0)), &dice{random: rand.New(rand.NewPCG(seed, 1)), whims: 60}
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	w, disk, parallel := newWorld(t, ""), vfs.NewCrashableMem(), 1+random.IntN(3)
	must(t, os.WriteFile(filepath.Join(string(w.home), "config.toml"), fmt.Append(nil, "team.max_parallel = ", parallel), 0o600))
	terminal := w.terminal()
	terminal.Environ, terminal.Approve = append(terminal.Environ, "OPENAI_BASE_URL="+server.URL), control.ApproveAsk
	r := w.startOn(disk, Options{})
	id := events.NewID()
	look := func() (control.Status, *client.Turn) {
		status, _ := r.client.Status(w.ctx, control.Query{ID: id})
		status.ID = id
		return status, r.client.Turn(status.Listing, terminal)
	}

	// Much of this is refused, as when there is no such task.
	for range 25 {
		terminal.Budget = pick(random, nil, nil, nil, &events.Budget{Tokens: 10 * (1 + random.IntN(12))})
		status, turn := look()
		task := 1 + random.IntN(len(status.Tasks)+1)
		switch n := random.IntN(100); {
		case n < 45:
			_ = turn.Send(w.ctx, client.Message{Text: pick(random, "go", "go", "go", "no", "@commander go", "@coder go", "@tutor go")})
		case n < 52:
			_ = turn.Send(w.ctx, client.Message{Text: "steer", Task: task})
		case n < 60:
			_, _ = turn.StopTask(w.ctx, task)
		case n < 75:
			_ = turn.Retry(w.ctx, task)
		case n < 79:
			_, _ = turn.Stop(w.ctx)
		case n < 87:
			disk = disk.CrashClone(vfs.CrashCloneCfg{})
			r.stop()
			r = w.startOn(disk, Options{})
			fallthrough
		default:
			_, turn = look()
			_ = turn.Resume(w.ctx)
		}
		time.Sleep(time.Duration(random.IntN(12)) * time.Millisecond)
	}

	ctx, cancel := context.WithTimeout(w.ctx, time.Minute)
	defer cancel()
	finish := func() {
		for status, _ := look(); status.State != control.Idle && status.Turn > 0; status, _ = look() {
			if terminal.Budget = nil; status.Dormant || status.State == control.Waiting {
				terminal.Budget = &events.Budget{Tokens: 1e9}
			}
			turn := r.client.Turn(status.Listing, terminal)
			_ = turn.Resume(ctx)
			outcome, err := turn.Wait(ctx, client.Watcher{Event: func(*events.Event, []byte) error { return nil }}, nobody)
			if ctx.Err() != nil {
				t.Fatalf("the turn never ends: %+v, %v\n%s", outcome, err, outline(r.history(id)))
			}
			for _, ask := range outcome.Asks {
				_ = turn.Answer(ctx, ask, "an answer", events.Denied)
			}
		}
	}
	finish()
	all, original := r.history(id), id
	model.mu.Lock()
	requests := model.requests
	model.whims = 0
	model.mu.Unlock()
	// A fork at any event can be carried to an end.
	for i := 0; i < 8 && len(all) > 0; i++ {
		id = events.NewID()
		_, err := r.fork(control.Branching{Conversation: original, At: 1 + random.Uint64N(uint64(len(all))), As: id})
		must(t, err)
		finish()
		if fault := checkLedger(r.history(id), parallel); fault != "" {
			t.Fatalf("in a fork, %s\n%s", fault, outline(r.history(id)))
		}
	}

	if fault := checkLedger(all, parallel) + checkSlices(all, requests); fault != "" {
		t.Fatalf("%s\n%s", fault, outline(all))
	}
	return all
}

func outline(all []*events.Event) (text string) {
	for _, e := range all[max(len(all)-60, 0):] {
		text += fmt.Sprintf("%d %s task %d, %s to %v: %s %s %s%s %.60q\n", e.Seq, e.Kind, e.Task, e.From, e.To, e.Data.Call, e.Data.Tool, e.Data.Status, e.Data.Cue, e.Data.Text)
	}
	return text
}

func checkLedger(all []*events.Event, parallel int) (fault string) {
	var state projections.State
	dispatched := map[int]bool{}
	for _, e := range all {
		ledger, task := &state.Ledger, state.Ledger.Task(e.Task)
		switch {
		case projections.IsDispatch(e) && dispatched[e.Task]:
			return fmt.Sprintf("event %d dispatches an attempt twice", e.Seq)
		case projections.IsDispatch(e):
			dispatched[e.Task] = true
			for i := 0; task != nil && ledger.InPlan(task) && !e.Data.Again && i < len(task.WaitFor); i++ {
				if before := ledger.Step(task.WaitFor[i]); before.Status != events.Done && before.Status != events.Skipped {
					return fmt.Sprintf("event %d dispatches a step that is not ready", e.Seq)
				}
			}
		case e.Kind == events.TaskEnded, e.Kind == events.TaskPaused && e.Data.Again:
			dispatched[e.Task] = false
		case e.Kind == events.Failure && e.From == events.Host:
			return fmt.Sprintf("event %d: an actor kept panicking", e.Seq)
		}
		if err := state.Admit(e); err != nil || len(ledger.Running) > parallel {
			return fmt.Sprintf("after event %d, %d workers run (%v)", e.Seq, len(ledger.Running), err)
		}
		open := len(ledger.Running) + len(ledger.Queued) + len(state.Calls.Open)
		if e.Kind == events.TurnEnded && (open > 0 || state.Floor.Holder == events.Commander && ledger.PlanOpen()) {
			return fmt.Sprintf("event %d ends the turn with work open", e.Seq)
		}
	}
	return ""
}

// checkSlices looks for the words that only one agent's own calls hold: no request may have those of two.
func checkSlices(all []*events.Event, requests []string) (fault string) {
	secret, owners := regexp.MustCompile(`SECRET\d+_`), map[string]string{}
	for _, e := range all {
		for _, word := range secret.FindAllString(fmt.Sprint(e.Data.Calls), -1) {
			owners[word] = fmt.Sprint(e.From, e.Task)
		}
	}
	for _, request := range requests {
		reader := ""
		if strings.Contains(request, "You are the commander") {
			reader = "commander0"
		}
		// A crash may have taken a word's event back.
		for _, word := range secret.FindAllString(request, -1) {
			if reader = cmp.Or(reader, owners[word]); owners[word] != "" && owners[word] != reader {
				return fmt.Sprintf("%s saw %s, which is %s's", reader, word, owners[word])
			}
		}
	}
	return ""
}
