//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/projections"
)

// readsJob makes a turn of so many steps, each of which reads a file of 2 KB that is its own.
func readsJob(steps int) string {
	return fmt.Sprintf("when hello\nsay Hello.\nwhen read on\ntimes %d\ncall read_file {\"path\":\"{n}.txt\"}\nthen\nsay Read.\n", steps)
}

func (tm *terminal) write(path, content string) {
	tm.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tm.t.Fatal(err)
	} else if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tm.t.Fatal(err)
	}
}

func (tm *terminal) read(steps int) {
	for n := range steps {
		tm.write(filepath.Join(tm.dir, fmt.Sprint(n+1, ".txt")), strings.Repeat(fmt.Sprintf("Line of file %6d, which a step reads whole.\n", n), 44))
	}
	tm.write(filepath.Join(tm.home, "config.toml"), "team.max_steps = 100_000\n[models.\"openai/scripted\"]\ncontext_window = 100_000_000\n")
	tm.run("run", "read on")
	tm.model.ForgetRequests()
}

// multiply forks the latest conversation until there are so many.
func (tm *terminal) multiply(conversations int) {
	c := client.New(home.Home(tm.home), nil)
	defer c.Close()
	latest, err := c.Find(tm.t.Context(), control.Query{})
	for i := 1; i < conversations && err == nil; i++ {
		_, err = client.Call(tm.t.Context(), c, control.Fork, control.Branching{Conversation: latest.ID, As: events.NewID()})
	}
	if err != nil {
		tm.t.Fatal(err)
	}
}

// BenchmarkLargeHome times the everyday commands beside one conversation of 100 events and beside 10,000 of them, in turns.
func BenchmarkLargeHome(b *testing.B) {
	var homes [2]*terminal
	for i, conversations := range []int{1, 10_000} {
		homes[i] = newTerminal(b, readsJob(32))
		homes[i].read(32)
		homes[i].multiply(conversations)
	}
	for _, lines := range []string{"host stop; status", "list", "status", "run --continue hello"} {
		b.Run(lines, func(b *testing.B) {
			var times [2][]float64
			for b.Loop() {
				for i, tm := range homes {
					var began time.Time
					for line := range strings.SplitSeq(lines, ";") { // only the last counts
						began = time.Now()
						tm.run(strings.Fields(line)...)
					}
					times[i] = append(times[i], time.Since(began).Seconds()*1000)
				}
			}
			for i, unit := range []string{"ms/small", "ms/large"} {
				b.ReportMetric(slices.Sorted(slices.Values(times[i]))[b.N/2], unit)
			}
		})
	}
}

// BenchmarkCrowd holds 1,000 conversations at a model call, all at once, and then lets each read a file and answer.
func BenchmarkCrowd(b *testing.B) {
	const crowd = 1000
	for b.Loop() {
		tm := newTerminal(b, "when hello\nsay Hello.\nwhen gather\nhold gate\ncall read_file {\"path\":\"file\"}\nthen\nsay Read.")
		tm.write(filepath.Join(tm.dir, "file"), "text")
		tm.run("run", "hello")
		before := tm.footprint()
		var all sync.WaitGroup
		for range crowd {
			all.Go(func() {
				c := client.New(home.Home(tm.home), nil)
				defer c.Close()
				turn := c.Turn(control.Listing{}, control.Terminal{Workspace: tm.dir, Model: "openai/scripted", Environ: tm.env})
				err := turn.Send(b.Context(), client.Message{Text: "gather"})
				var outcome client.Outcome
				if err == nil {
					outcome, err = turn.Wait(b.Context(), client.Watcher{Event: func(*events.Event, []byte) error { return nil }}, func([]projections.Ask) bool { return false })
				}
				if outcome.Answer != "Read." {
					b.Errorf("a turn ended with %+v, %v", outcome, err)
				}
			})
		}
		if !eventually(func() bool { return tm.model.Holding("gate") == crowd }) {
			b.Errorf("only %d ran at once", tm.model.Holding("gate"))
		}
		tm.model.Release("gate")
		all.Wait()
		b.StopTimer()
		time.Sleep(5 * time.Second)
		after := tm.footprint()
		b.ReportMetric(float64(before.residentMB), "MB-before")
		b.ReportMetric(float64(after.peakMB), "MB-peak")
		b.ReportMetric(float64(after.residentMB), "MB-idle")
		b.StartTimer()
	}
}

// BenchmarkLongTurn times the gap from a reply to the end of the next request, early and late in 2,000
// steps, beside what it takes only to send the last request. It then times `status`.
func BenchmarkLongTurn(b *testing.B) {
	const steps, sample = 2000, 100
	var gaps []time.Duration
	var replied time.Time
	var size int64
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ = io.Copy(io.Discard, r.Body)
		gaps = append(gaps, time.Since(replied))
		delta := `{"content":"Read."}`
		if len(gaps) <= steps {
			delta = fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"c%d","function":{"name":"read_file","arguments":"{\"path\":\"%[1]d.txt\"}"}}]}`, len(gaps))
		}
		replied = time.Now()
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\ndata: [DONE]\n\n", delta)
	}))
	defer model.Close()
	tm := newTerminal(b, "")
	tm.env = append(tm.env, "OPENAI_BASE_URL="+model.URL)
	tm.read(steps)
	for body := make([]byte, size); len(gaps) <= steps+sample; {
		replied = time.Now()
		response, err := http.Post(model.URL, "", bytes.NewReader(body))
		if err != nil {
			b.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
	}
	for b.Loop() {
		tm.run("status")
	}
	for name, from := range map[string]int{"µs/early-step": 1, "µs/late-step": steps - sample, "µs/bare-request": steps + 1} {
		b.ReportMetric(float64(slices.Sorted(slices.Values(gaps[from : from+sample]))[sample/2].Microseconds()), name)
	}
	b.ReportMetric(float64(size)/1e6, "MB/last-request")
}

// repeat imports a conversation that has the latest one's only turn so many times, and returns its id and its events.
func (tm *terminal) repeat(turns int) (id string, lines []string) {
	turn, conversation := strings.Split(tm.run("export"), "\n"), events.NewID()
	for number := range turns {
		for _, line := range turn {
			e, err := events.Decode([]byte(line))
			if err != nil {
				tm.t.Fatal(err)
			}
			e.Conversation, e.Seq, e.Turn = conversation, uint64(len(lines)+1), number+1
			raw, _ := events.Encode(e)
			lines = append(lines, string(raw))
		}
	}
	tm.write(filepath.Join(tm.dir, "long.jsonl"), strings.Join(lines, "\n"))
	return tm.run("import", "long.jsonl"), lines
}

// A client reads 1,024 events at a time, and these fill several pages.
func TestALongConversationIsReplayedWhole(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "when hello\npad 5000")
	for _, count := range []int{1024, 1028, 4096, 4500} {
		tm.run("run", "hello")
		id, lines := tm.repeat(count / 4)
		if got := strings.Split(tm.run("replay", "--json", id), "\n"); len(lines) != count || !slices.Equal(got, lines) {
			t.Errorf("%d events, of %d wanted, are replayed as %d", len(lines), count, len(got))
		}
	}
}

// BenchmarkReplay prints a conversation of 1,000 turns of 100 events.
func BenchmarkReplay(b *testing.B) {
	tm := newTerminal(b, readsJob(32))
	tm.read(32)
	id, lines := tm.repeat(1000)
	for b.Loop() {
		if err := tm.command("replay", "--json", id).Run(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(lines)*b.N)/b.Elapsed().Seconds(), "events/s")
}
