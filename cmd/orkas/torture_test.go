//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"orkas/events"
)

var (
	kills       = flag.Int("kills", 8, "how often the torture test kills the host")
	tortureSeed = flag.Uint64("seed", 1, "seed of the torture and soak tests")
)

// tortureJob leaves each of its marks once in the file "effects", and a process behind each command.
const tortureJob = `
when part one
  wait 10ms
  call bash {"command":"echo one >> effects; sleep 600 & sleep 0.02"}
  call read_file {"path":"effects"}
then
  pad 70000
  say One is done.
when part two
  call bash {"command":"setsid sleep 600 & echo two >> effects"}
then
  wait 10ms
  call bash {"command":"sleep 0.02; echo three >> effects"}
then
  say Two is done.
when planned
  call bash {"command":"echo four >> effects"}
then
  say Four is done.
when team job
  call dispatch_to {"to":"coder","message":"part one"}
  call run_worker {"task":"part two"}
then
  call plan_set {"steps":[{"title":"planned","assignee":"coder"}]}
then
  call bash {"command":"echo five >> effects"}
then
  say The job is done.
when
  say Here.
`

// TestKillsAtRandomMoments sends the real host SIGKILL during team turns.
func TestKillsAtRandomMoments(t *testing.T) {
	t.Logf("-seed %d", *tortureSeed)
	rng, tm := rand.New(rand.NewPCG(*tortureSeed, 0)), newTerminal(t, tortureJob)
	tm.dir, _ = filepath.EvalSymlinks(tm.dir)
	var killed, turns, parked int
	for span := time.Duration(0); killed < *kills; turns++ {
		if err := os.WriteFile(filepath.Join(tm.dir, "effects"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		var shown, stderr bytes.Buffer
		run, ended, started := tm.command("run", "--json", "team job"), make(chan error, 1), time.Now()
		run.Stdout, run.Stderr = &shown, &stderr
		go func() { ended <- run.Run() }()
		// The first turn is left alone, to learn how long one takes.
		for left := min(1+rng.IntN(4), 4*turns); left > 0; left-- {
			if time.Sleep(time.Duration(rng.Int64N(int64(span)))); len(ended) == 0 && tm.killHost() {
				killed++
			}
		}
		var err error
		select {
		case err = <-ended:
		case <-time.After(2 * time.Minute):
			t.Fatalf("turn %d hangs:\n%s", turns, tm.run("replay"))
		}
		if turns == 0 {
			span = time.Since(started) * 2 / 3
		}
		if err != nil {
			if !strings.Contains(stderr.String(), "orkas resume") {
				t.Fatalf("turn %d ended with %v: %s", turns, err, &stderr)
			}
			parked++
			shown.WriteString(tm.run("resume", "--json"))
		}
		tm.checkTorturedTurn(shown.String())
	}
	if report := tm.run("doctor"); !strings.Contains(report, fmt.Sprintf("of %d conversations read and found whole", turns)) {
		t.Error(report)
	}
	tm.killHost()
	if !eventually(func() bool { return len(tm.processes()) == 0 }) {
		t.Errorf("left behind: %q", tm.processes())
	}
	t.Logf("%d kills in %d turns, of which %d were parked with their reason and then resumed", killed, turns, parked)
}

// killHost kills this terminal's own host, if it has one.
func (tm *terminal) killHost() bool {
	text, _ := os.ReadFile(filepath.Join(tm.home, "host.lock"))
	pid, _ := strconv.Atoi(string(text))
	dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
	return strings.HasPrefix(dir, tm.home) && syscall.Kill(pid, syscall.SIGKILL) == nil
}

// processes lists those that work in this terminal's workspace or home.
func (tm *terminal) processes() (found []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, tm.dir) || strings.HasPrefix(dir, tm.home) {
			line, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "cmdline"))
			found = append(found, string(line))
		}
	}
	return found
}

func (tm *terminal) checkTorturedTurn(shown string) {
	tm.t.Helper()
	journal := tm.run("replay", "--json") + "\n"
	var last events.Event
	arguments, unknown := map[string]string{}, ""
	for line := range strings.Lines(journal) {
		previous := last.Seq
		if last = (events.Event{}); json.Unmarshal([]byte(line), &last) != nil || last.Seq != previous+1 {
			tm.t.Fatalf("after event %d comes %s", previous, line)
		}
		if call := fmt.Sprint(last.Task, last.Data.Call); last.Kind == events.ToolCall {
			arguments[call] = last.Data.Arguments
		} else if last.Kind == events.ToolResult && strings.Contains(last.Data.Text, "outcome unknown") {
			unknown += arguments[call]
		}
	}
	if last.Kind != events.TurnEnded || last.Data.Status != events.Done {
		tm.t.Fatalf("the turn ends with %+v", last)
	}
	for line := range strings.Lines(shown) {
		if e, err := events.Decode([]byte(line)); err != nil || e.Kind.Durable() && !strings.Contains(journal, line) {
			tm.t.Fatalf("an event that was shown is lost: %s", line)
		}
	}
	effects, _ := os.ReadFile(filepath.Join(tm.dir, "effects"))
	for _, mark := range []string{"one", "two", "three", "four", "five"} {
		if times := strings.Count(string(effects), mark); times > 1 || times == 0 && !strings.Contains(unknown, mark) {
			tm.t.Fatalf("the effect %q happened %d times:\n%s", mark, times, tm.run("replay"))
		}
	}
}
