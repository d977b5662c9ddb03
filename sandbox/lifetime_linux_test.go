package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestResults(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		x := w.turn()
		for line, want := range map[string]Result{
			"echo out; echo err >&2; exit 3":  {Output: "out\nerr\n", ExitCode: 3},
			"cat":                             {},
			"kill -9 $$":                      {ExitCode: 137},
			`printf 'a\xffb'`:                 {Output: "a\uFFFDb"},
			"sleep 300 & echo started":        {Output: "started\n"},
			"setsid sleep 300 & echo started": {Output: "started\n"},
		} {
			got := x.do(Command{Line: line})
			if got.Quiet = false; !reflect.DeepEqual(got, want) { // that depends on the lines before
				t.Errorf("%s: got %+v", line, got)
			}
		}
		x.cannot("git init -q && git commit --allow-empty")
		if _, err := x.Run(t.Context(), Command{Line: strings.Repeat(" ", 1<<20)}); !says(err, "too long") {
			t.Errorf("a long command: %v", err)
		}
		result := x.do(Command{Line: "echo first; yes 中文 | head -c 70000000; echo last"})
		if output := result.Output; len(output) > 2*keptBytes+500 || !strings.HasPrefix(output, "first\n") || !strings.HasSuffix(output, "\nlast\n") ||
			!strings.Contains(output, result.Log) || strings.Contains(output, "\uFFFD") || len(x.read(result.Log)) != maxLogBytes {
			t.Errorf("a large output came as %d bytes: %.40q", len(output), output)
		}
		log := x.do(Command{Line: "seq 20000"}).Log
		x.can("seq 20000 | cmp - " + log)
		x.cannot("echo x > " + log)

		var agents sync.WaitGroup
		for i := range 20 {
			agents.Go(func() {
				result, err := x.Run(t.Context(), Command{Line: fmt.Sprint("printf ", i), Allow: Access{Network: i%2 == 0}})
				if err != nil || result.Output != fmt.Sprint(i) {
					t.Errorf("command %d: %+v, %v", i, result, err)
				}
			})
		}
		agents.Wait()
	})
}

func TestOutputIsKeptWholeOrSaved(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 100 {
		whole := strings.Repeat("a中\n", random.IntN(keptBytes))
		c := &capture{path: filepath.Join(t.TempDir(), "log")}
		for rest := whole; rest != ""; {
			n, _ := c.Write([]byte(rest[:1+random.IntN(min(len(rest), 32<<10))]))
			rest = rest[n:]
		}
		text, log := c.finish()
		if saved, _ := os.ReadFile(log); log == "" && text != whole || log != "" && (string(saved) != whole || strings.Contains(text, "\uFFFD")) {
			t.Fatalf("case %d: %d bytes came as %d, with %d saved", i, len(whole), len(text), len(saved))
		}
	}
}

// family returns a line that leaves four sleepers in different ways, and their count.
func family() (line string, count func() int) {
	argument := fmt.Sprint("300.", rand.Uint32())
	return strings.ReplaceAll("(sleep N &); env -i setsid sleep N & (setsid sleep N &); timeout 300 sleep N & ", "N", argument),
		func() int { return sleepers(argument) }
}

func TestACommandEndsWithAllThatItStarted(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		x, other := w.turn(), w.turn()
		left, countLeft := family()
		x.can(left)
		others, countOthers := family()
		other.can(others)
		eventually(t, "all have started", func() bool { return countLeft()+countOthers() == 8 })

		line, count := family()
		if result := x.do(Command{Line: line + "wait", Timeout: 200 * time.Millisecond}); !result.TimedOut {
			t.Errorf("got %+v", result)
		}
		eventually(t, "the timeout has killed all", func() bool { return count() == 0 })

		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := x.Run(ctx, Command{Line: line + "wait"})
			ended <- err
		}()
		eventually(t, "all have started", func() bool { return count() == 4 })
		if cancel(); !errors.Is(<-ended, context.Canceled) {
			t.Error("a cancelled command has a result")
		}
		eventually(t, "cancelling has killed all", func() bool { return count() == 0 })

		if countLeft() != 4 {
			t.Error("what an earlier command left is gone before the turn's end")
		}
		if x.Close(); countLeft() != 0 || countOthers() != 4 {
			t.Errorf("after the turn it has %d processes, and another turn %d", countLeft(), countOthers())
		}
		keeper := other.cells[0].keeper
		if other.Close(); keeper.alive() {
			t.Error("an idle workspace has a keeper")
		}
		eventually(t, "the temporary files are gone", func() bool { return len(list(filepath.Join(w.shells.scratch, tempFolder), 1)) == 0 })
	})
}

func TestAJobOutlivesItsTurn(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		first, allow := w.turn(), Access{Network: w.mechanism == Landlock}
		line, count := family()
		job := first.do(Command{Line: line + "echo x > $TMPDIR/mine; helper serve tcp 127.0.0.1:0 &", Background: true, Allow: allow})
		first.Close()
		second := w.turn()
		eventually(t, "the server is up", func() bool { return second.read(job.Log) != "" && count() == 4 })
		second.expect(true, allow, "helper dial tcp $(cat "+job.Log+") && cat $TMPDIR/mine")
		brief := second.do(Command{Line: "yes | head -c 20000000; echo last; exit 3", Background: true})
		eventually(t, "the brief job has ended", func() bool { return !w.shells.Jobs()[1].Running })
		if log := second.read(brief.Log); len(log) > maxLogBytes || !strings.HasPrefix(log, "[earlier") || !strings.HasSuffix(log, "last\n") {
			t.Errorf("the log has %d bytes: %.60q", len(log), log)
		}
		second.Close()
		if jobs := w.shells.Jobs(); !w.shells.Busy() || jobs[0].ID != job.Job || jobs[0].Conversation != "conversation" || jobs[1].ExitCode != 3 {
			t.Errorf("got %+v", jobs)
		}
		if must(t, w.shells.Stop(job.Job)); count() != 0 || w.shells.Busy() || len(w.shells.sites) > 0 || w.shells.Jobs()[0].ExitCode != killedCode {
			t.Errorf("after the stop: %d processes, %+v", count(), w.shells.Jobs())
		}
		if err := w.shells.Stop("other"); !says(err, "no job") {
			t.Error(err)
		}
	})
}

func TestJobsAndLogsAreLimited(t *testing.T) {
	w := newWorld(t, Namespaces)
	x := w.turn()
	for range maxRunningJobs {
		x.do(Command{Line: "sleep 300", Background: true})
	}
	if _, err := x.Run(t.Context(), Command{Line: "true", Background: true}); !says(err, "stop one first") {
		t.Errorf("one job too many: %v", err)
	}
	x.Close()
	w.shells.Close()
	jobs := w.shells.Jobs()
	must(t, os.Chtimes(jobs[0].Log, time.Time{}, time.Now().Add(-logLifetime-time.Hour)))
	NewShells(w.shells.scratch)
	if logs, _ := os.ReadDir(filepath.Dir(jobs[0].Log)); len(logs) != maxRunningJobs-1 || w.shells.Busy() {
		t.Errorf("%d logs are left of %+v", len(logs), jobs)
	}
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		line, count := family()
		host := exec.Command(tools+"/helper", "host", w.work, w.root+"/scratch", line+"wait")
		host.Env = w.environ
		must(t, host.Start())
		defer func() { _, _ = host.Process.Kill(), host.Wait() }()
		eventually(t, "all have started", func() bool { return count() == 8 })
		must(t, host.Process.Kill())
		eventually(t, "all have ended", func() bool { return count() == 0 })
	})
}

func BenchmarkEcho(b *testing.B) {
	for _, mechanism := range []Mechanism{Namespaces, Landlock} {
		b.Run(string(mechanism), func(b *testing.B) {
			w := newWorld(b, mechanism)
			w.outside("git init -q")
			x := w.turn()
			x.can("echo")
			for b.Loop() {
				x.do(Command{Line: "echo"})
			}
		})
		b.Run(string(mechanism)+" in a new turn", func(b *testing.B) {
			w := newWorld(b, mechanism)
			w.outside("git init -q; mkdir -p ~/.cache ~/.npm ~/go/pkg/mod")
			for b.Loop() {
				x := w.turn()
				x.do(Command{Line: "echo"})
				x.Close()
			}
		})
	}
}
