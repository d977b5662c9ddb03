//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"orkas/events"
	"orkas/internal/home"
	"orkas/internal/nodes"
	"orkas/internal/scripted"
)

// fleet is a desktop, its hub and its nodes. They share a scripted model, and nothing else.
type fleet struct {
	*terminal
	hub *background
	url string
}

// machine is one node, with its own home, workspace and key.
type machine struct {
	*terminal
	*background
	nodes.Invitation
}

const delegateJob = "when Delegate\n" + `call dispatch_to {"to":"builder","message":"Build it"}` + "\nthen\n"

func newFleet(t testing.TB, script string, patience int) *fleet {
	f := &fleet{terminal: newTerminal(t, script)}
	f.startHub("127.0.0.1:0")
	f.run("node", "connect", f.url, "--patience", fmt.Sprint(patience))
	return f
}

func firstLine(t testing.TB, b *background) string {
	t.Helper()
	line, err := b.stdout.ReadString('\n')
	if err != nil {
		problem, _ := io.ReadAll(b.stderr)
		t.Fatalf("%v: %s", b.Args, problem)
	}
	return strings.TrimSpace(line)
}

func (f *fleet) startHub(listen string) {
	f.hub = f.start("hub", "--listen", listen, "--tls")
	f.url = firstLine(f.t, f.hub)
}

func (f *fleet) node(name string, slots int) *machine {
	m := f.spare(name)
	m.serve(m.URL, "--slots", fmt.Sprint(slots))
	return m
}

// spare adds a node that is yet to be started.
func (f *fleet) spare(name string) *machine {
	var invitation nodes.Invitation
	if err := json.Unmarshal([]byte(f.run("node", "add", name, "--agent", "builder", "--json")), &invitation); err != nil {
		f.t.Fatal(err)
	}
	work := f.t.TempDir()
	tm := &terminal{t: f.t, home: filepath.Join(work, "home"), model: f.model, dir: f.t.TempDir(), env: append(environment(work, f.model.URL), "OPENAI_API_KEY=sk-key-of-"+name)}
	tm.write(filepath.Join(tm.home, "agents", "builder.md"), "---\ndescription: Builds on the big machine\n---\nYou build.\n")
	return &machine{terminal: tm, Invitation: invitation}
}

func (m *machine) serve(args ...string) {
	m.background = m.start(append([]string{"node"}, args...)...)
	firstLine(m.t, m.background)
	go func(log io.Reader) { _, _ = io.Copy(io.Discard, log) }(m.stderr)
}

func (m *machine) signal(s syscall.Signal) { _ = m.Process.Signal(s) }

func (m *machine) file(name string) string {
	content, _ := os.ReadFile(filepath.Join(m.dir, name))
	return string(content)
}

func (f *fleet) await(what string, done func() bool) {
	f.t.Helper()
	if !eventually(done) {
		f.t.Fatalf("%s never happened:\n%s", what, f.run("replay"))
	}
}

func (f *fleet) awaitFree() {
	f.t.Helper()
	f.await("the freeing of all slots", func() bool {
		listed := f.run("node", "list", "--json")
		return strings.Count(listed, `"busy":0`) == strings.Count(listed, "\n")+1 && !strings.Contains(listed, `"online":false`)
	})
}

func (f *fleet) answers(want string, args ...string) {
	f.t.Helper()
	if got := f.run(args...); got != want {
		f.t.Fatalf("%v answers %q, want %q:\n%s", args, got, want, f.run("replay"))
	}
}

// waits runs a command that must leave its turn waiting for the user.
func (f *fleet) waits(args ...string) string {
	f.t.Helper()
	cmd := f.command(args...)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exitWaiting {
		f.t.Fatalf("%v does not wait: %s", args, output)
	}
	return string(output)
}

// nodesOf lists which node each of the builder's events of a kind came from.
func (f *fleet) nodesOf(kind events.Kind) (names []string) {
	for line := range strings.Lines(f.run("replay", "--json", "--as", "builder")) {
		var e events.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			f.t.Fatal(err)
		} else if e.Kind == kind && e.Data.Node != "" {
			names = append(names, e.Data.Node)
		}
	}
	return names
}

func (f *fleet) requestsWith(key string) []scripted.Request {
	return slices.DeleteFunc(f.model.Requests(), func(r scripted.Request) bool { return r.Key != key })
}

func TestNodeWorksWithItsOwnFilesAndKeys(t *testing.T) {
	t.Parallel()
	f := newFleet(t, delegateJob+`expect Built.
		say Done.
		when Build it
		call bash {"command":"cat secret; echo made > made"}
		then
		expect withheld
		call read_file {"path":"made"}
		then
		call ask_user {"question":"Which colour?"}
		then
		expect green
		call edit_file {"path":"made","old_string":"made","new_string":"green"}
		then
		call bash {"command":"mkdir a; rm -r a; echo once >> count"}
		then
		say Built.`, 30)
	f.write(filepath.Join(f.dir, "AGENTS.md"), "The desktop's instructions.")
	a, b := f.node("a", 1), f.node("b", 1)
	for _, m := range []*machine{a, b} {
		m.write(filepath.Join(m.dir, "secret"), "sk-key-of-"+m.Name)
	}
	f.awaitFree()
	f.waits("run", "Delegate, which the commander alone hears")
	if asked := f.waits("run", "-c", "--approve", "ask", "green"); !strings.Contains(asked, "on the node") {
		t.Errorf("the request does not say where: %s", asked)
	}
	f.crashHost()
	f.answers("Done.", "approve")

	used := slices.Compact(f.nodesOf(events.ToolResult))
	if b.Name == used[0] {
		a, b = b, a
	}
	if len(used) != 1 || a.file("made") != "green\n" || a.file("count") != "once\n" || b.file("made") != "" {
		t.Errorf("the task ran on %v, and made %q and %q", used, a.file("made"), a.file("count"))
	}
	for _, r := range f.requestsWith("sk-key-of-" + a.Name) {
		if body := string(r.Body); !strings.Contains(body, "You build.") || strings.Contains(body, "desktop's instructions") || strings.Contains(body, "alone hears") || strings.Contains(body, f.dir) {
			t.Errorf("the node asked its model %s", body)
		}
	}
	if own := f.requestsWith(testKey); len(own) != 2 || !strings.Contains(string(own[0].Body), "Builds on the big machine") {
		t.Errorf("the desktop's key made %d requests, the first %s", len(own), own[0].Body)
	}
	if journal := f.run("replay", "--json"); strings.Contains(journal, "sk-key-of") || !strings.Contains(f.run("status", "--json"), a.Name+":made") {
		t.Errorf("the journal has a node's key, or does not place its file:\n%s", journal)
	}
}

func TestNodeTasksWaitForAFreeSlot(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "when Delegate\n"+strings.Repeat(`call dispatch_to {"to":"builder","message":"Build it"}`+"\n", 5)+"then\nsay Done.\nwhen Build it\nhold gate\nsay Built.", 30)
	f.node("a", 1)
	f.node("b", 2)
	f.run("run", "--detach", "Delegate")
	f.await("the wait of two tasks", func() bool {
		return strings.Count(f.run("replay"), "waiting for a node") >= 2 && f.model.Holding("gate") >= 3
	})
	if listed := f.run("node", "list"); f.model.Holding("gate") != 3 || !strings.Contains(listed, "1 of 1 busy") || !strings.Contains(listed, "2 of 2 busy") {
		t.Errorf("%d tasks are at work:\n%s", f.model.Holding("gate"), listed)
	}
	f.model.Release("gate")
	if f.answers("Done.", "resume"); len(f.nodesOf(events.Message)) != 5 {
		t.Errorf("the reports came from %v", f.nodesOf(events.Message))
	}
}

func TestNodeThatFreezesLosesItsTaskAndItsLateResult(t *testing.T) {
	t.Parallel()
	f := newFleet(t, delegateJob+`expect Built.
		say Done.
		when Build it
		call search_files {"pattern":"*"}
		then
		hold first
		call write_file {"path":"made","content":"made"}
		then
		hold second
		say Built.`, 3)
	a, b := f.node("a", 1), f.spare("b")
	f.run("run", "--detach", "Delegate")
	f.awaitHeld("first")
	b.serve(b.URL)
	a.signal(syscall.SIGSTOP)
	if _, err := syscall.Wait4(a.Process.Pid, nil, syscall.WUNTRACED, nil); err != nil { // its threads run on for a moment
		t.Fatal(err)
	}
	f.model.Release("first")
	f.awaitHeld("second")
	a.signal(syscall.SIGCONT)
	f.await("the old attempt's end", func() bool { return strings.Contains(f.run("node", "list"), "0 of 1 busy") })
	f.model.Release("second")
	f.answers("Done.", "resume")
	if calls := f.nodesOf(events.ToolCall); !slices.Equal(calls, []string{"a", "b"}) || a.file("made") != "" || b.file("made") != "made" {
		t.Errorf("the calls came from %v", calls)
	}
}

func TestNodeThatDiesAfterASideEffectGivesItsTaskBack(t *testing.T) {
	t.Parallel()
	f := newFleet(t, delegateJob+`expect the node a stopped answering
		expect "path":"made"
		expect sleep 100"} (outcome unknown)
		say Told.
		when Build it
		call write_file {"path":"made","content":"made"}
		then
		call bash {"command":"echo begun > begun; sleep 100"}`, 3)
	a, b := f.node("a", 1), f.spare("b")
	f.run("run", "--detach", "Delegate")
	f.await("the command", func() bool { return a.file("begun") != "" })
	b.serve(b.URL)
	a.signal(syscall.SIGKILL)
	if f.answers("Told.", "resume"); len(f.requestsWith("sk-key-of-b")) > 0 {
		t.Error("the task went to another node")
	}
}

func TestNodeThatLeavesWhileItWaitsForApprovalHasChangedNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, delegateJob+`say Done.
		when Build it
		call bash {"command":"rm -r old"}
		then
		expect lost while it waited for approval
		say Built.`, 30)
	a, b := f.node("a", 1), f.spare("b")
	f.waits("run", "--approve", "ask", "Delegate")
	b.serve(b.URL)
	if a.signal(syscall.SIGTERM); a.Wait() != nil {
		t.Error("the node did not leave cleanly")
	}
	f.await("the report", func() bool { return slices.Equal(f.nodesOf(events.Message), []string{"b"}) })
	a.serve()
	f.awaitFree()
}

func TestNodeStopsWithItsTurnAndWhenRemoved(t *testing.T) {
	t.Parallel()
	f := newFleet(t, delegateJob+"say Done.\nwhen Build it\n"+`call bash {"command":"echo begun > begun; sleep 100"}`, 30)
	a := f.node("a", 1)
	f.run("run", "--detach", "Delegate")
	f.await("the command", func() bool { return a.file("begun") != "" })
	f.run("stop")
	f.awaitFree()
	f.await("the command's end", func() bool {
		folders, _ := filepath.Glob("/proc/*/cwd")
		return !slices.ContainsFunc(folders, func(link string) bool {
			folder, _ := os.Readlink(link)
			name, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "comm"))
			return folder == a.dir && string(name) == "sleep\n"
		})
	})
	if f.run("node", "remove", "A"); a.Wait() == nil || a.ProcessState.ExitCode() != exitFailed {
		t.Errorf("a removed node ends with %v", a.ProcessState)
	}
}

func TestNodeOutlivesTheHubAndTheDesktopsHost(t *testing.T) {
	t.Parallel()
	f := newFleet(t, delegateJob+`say Done.
		when Build it
		hold gate
		call bash {"command":"echo once >> count; sleep 100"}
		then
		expect outcome unknown
		say Built.`, 30)
	a, b := f.node("a", 1), f.spare("b")
	f.run("run", "--detach", "Delegate")
	f.awaitHeld("gate")
	b.serve(b.URL)
	roster, _ := nodes.LoadRoster(home.Home(f.home))
	_, _ = f.hub.Process.Kill(), f.hub.Wait()
	f.model.Release("gate")
	f.startHub(roster.Hub)
	f.await("the command", func() bool { return a.file("count") != "" })
	f.crashHost()
	if f.answers("Done.", "resume"); a.file("count") != "once\n" || len(f.requestsWith("sk-key-of-a")) != 2 || len(f.requestsWith("sk-key-of-b")) > 0 {
		t.Errorf("the command ran %q, after %d requests", a.file("count"), len(f.requestsWith("sk-key-of-a")))
	}
}

func TestNodeDeletesTheConnectorResultsOfOldTasks(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "when Build\nsay Built.", 30)
	a := f.spare("a")
	a.run("run", "Build")
	var own struct{ ID string }
	_ = json.Unmarshal([]byte(a.run("list", "--json")), &own)
	results, longAgo := home.Home(a.home).ConnectorResults, time.Now().AddDate(0, -1, 0)
	for folder, changed := range map[string]time.Time{"old": longAgo, "recent": time.Now(), own.ID: longAgo} {
		a.write(filepath.Join(results(folder), "result"), "large")
		_ = os.Chtimes(results(folder), changed, changed)
	}
	a.run("host", "stop")
	a.serve(a.URL)
	f.answers("Built.", "run", "--agent", "builder", "Build")
	f.awaitFree()
	if left, _ := filepath.Glob(results("*")); len(left) != 2 || slices.Contains(left, results("old")) {
		t.Errorf("it keeps %v", left)
	}
}

func TestNodeTakesEventsLargerThanAPayload(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("large ", 500_000)
	f := newFleet(t, "when Write\n"+`call write_file {"path":"large","content":"`+large+`"}`+"\nthen\nsay Built.", 30)
	a := f.node("a", 1)
	a.write(filepath.Join(a.home, "config.toml"), "[models.\"openai/scripted\"]\ncontext_window = 10_000_000")
	if f.answers("Built.", "run", "--agent", "builder", "Write"); a.file("large") != large {
		t.Errorf("the file has %d bytes", len(a.file("large")))
	}
}

func TestNodeGoesOnThroughTheLossOfAServerOfAStockCluster(t *testing.T) {
	t.Parallel()
	f := &fleet{terminal: newTerminal(t, delegateJob+"expect Built.\nsay Done.\nwhen Build it\nhold gate\nsay Built.")}
	var servers []*server.Server
	var urls []string
	options := func(i int, login string) *server.Options {
		o, routes := &server.Options{}, ""
		if i > 0 {
			routes = fmt.Sprintf(`routes: ["nats://%s"]`, servers[0].ClusterAddr())
		}
		const text = `listen: "127.0.0.1:-1", authorization {users: [{user: me, password: secret}, %s]}, cluster {name: stock, listen: "127.0.0.1:-1", %s}`
		if err := o.ProcessConfigString(fmt.Sprintf(text, login, routes)); err != nil {
			t.Fatal(err)
		}
		o.NoSigs = true
		return o
	}
	for i := range 3 {
		s, err := server.NewServer(options(i, ""))
		if err != nil {
			t.Fatal(err)
		}
		s.Start()
		t.Cleanup(s.Shutdown)
		servers, urls = append(servers, s), append(urls, fmt.Sprint("nats://me:secret@", s.Addr()))
	}
	f.run("node", "connect", strings.Join(urls, ","), "--patience", "30")
	a := f.spare("a")
	for i, s := range servers {
		if err := s.ReloadOptions(options(i, a.Login)); err != nil {
			t.Fatal(err)
		}
	}
	a.serve(a.URL)
	f.run("run", "--detach", "Delegate")
	f.awaitHeld("gate")
	for _, s := range servers {
		if held, _ := s.Connz(&server.ConnzOptions{User: "node-a"}); held.NumConns > 0 {
			s.Shutdown()
			break
		}
	}
	f.model.Release("gate")
	if f.answers("Done.", "resume"); len(f.requestsWith("sk-key-of-a")) != 1 {
		t.Error("the task was begun again")
	}
}

// BenchmarkNodes times a run of 48 tasks of three model calls, 200 ms each, on nodes with two slots.
func BenchmarkNodes(b *testing.B) {
	for _, count := range []int{1, 4} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			f := newFleet(b, "when Delegate\nwait 200ms\n"+strings.Repeat(`call dispatch_to {"to":"builder","message":"Build it"}`+"\n", 48)+"then\nwait 200ms\nsay Done.\nwhen Build it\n"+
				strings.Repeat("wait 200ms\n"+`call search_files {"pattern":"*"}`+"\nthen\n", 2)+"wait 200ms\nsay Built.", nodes.DefaultPatience)
			for i := range count {
				f.node(fmt.Sprint("node", i), 2)
			}
			f.run("list")
			for b.Loop() {
				f.answers("Done.", "run", "Delegate")
			}
			if reports := len(f.nodesOf(events.Message)); reports != 48 {
				b.Fatalf("%d tasks were done", reports)
			}
		})
	}
}
