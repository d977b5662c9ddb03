//go:build linux

package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/internal/home"
)

var (
	syncSteps         = flag.Int("sync-steps", 50, "how many random things the devices do")
	syncSeed          = flag.Uint64("sync-seed", 1, "which ones")
	syncConversations = flag.Int("sync-conversations", 1000, "how many conversations of 100 events the benchmark syncs")
)

// syncGroup is a hub and the devices that share it, each a process with a home of its own.
type syncGroup struct {
	operator *terminal
	hub      *background
	url      *url.URL
	devices  []*terminal
}

func newSyncGroup(t testing.TB, script string, devices int) *syncGroup {
	g := &syncGroup{operator: newTerminal(t, script), url: &url.URL{Host: "127.0.0.1:0"}, devices: []*terminal{newTerminal(t, script)}}
	g.startHub()
	g.devices[0].run("sync", "init", g.url.String(), "--name", "device-0")
	for i := 1; i < devices; i++ {
		g.devices = append(g.devices, newTerminal(t, script))
		g.devices[i].run("sync", "join", g.devices[0].run("sync", "invite"), "--name", fmt.Sprint("device-", i))
	}
	return g
}

func (g *syncGroup) startHub() {
	g.hub = g.operator.start("hub", "--listen", g.url.Host)
	g.url, _ = url.Parse(firstLine(g.operator.t, g.hub))
}

func (g *syncGroup) killHub() { _, _ = g.hub.Process.Kill(), g.hub.Wait() }

func syncs(devices ...*terminal) {
	for _, d := range devices {
		d.t.Helper()
		d.run("sync", "now")
	}
}

func (tm *terminal) ids() []string { return jsonField(tm.run("list", "--json", "--limit", "0"), "id") }

func jsonField(lines, name string) (values []string) {
	for line := range strings.Lines(lines) {
		values = append(values, gjson.Get(line, name).String())
	}
	return values
}

func (tm *terminal) expect(want string, args ...string) {
	tm.t.Helper()
	if output, _ := tm.command(args...).CombinedOutput(); !regexp.MustCompile(want).Match(output) {
		tm.t.Fatalf("orkas %v printed\n%s\nwant %s", args, output, want)
	}
}

// synced has each conversation's export and each file that travels.
func (tm *terminal) synced() map[string]string {
	all := map[string]string{}
	for _, id := range tm.ids() {
		all[id] = tm.run("export", id)
	}
	paths, _ := fs.Glob(os.DirFS(tm.home), "skills/*/*")
	for _, path := range paths {
		content, _ := os.ReadFile(filepath.Join(tm.home, path))
		all[path] = string(content)
	}
	return all
}

// cable carries one device's connections to the hub, unless it is cut.
type cable struct {
	mu    sync.Mutex
	cut   bool
	conns []net.Conn
}

func (g *syncGroup) cable(d *terminal) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		d.t.Fatal(err)
	}
	c, through, hub := &cable{}, *g.url, g.url.Host
	d.t.Cleanup(func() { _ = listener.Close(); c.set(true) })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.carry(near, hub)
		}
	}()
	through.Host = listener.Addr().String()
	d.run("sync", "init", through.String())
	return c
}

func (c *cable) carry(near net.Conn, hub string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	far, err := net.Dial("tcp", hub)
	if c.conns = append(c.conns, near); err == nil {
		c.conns = append(c.conns, far)
	}
	if err != nil || c.cut {
		_ = near.Close()
		return
	}
	go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
	go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
}

func (c *cable) set(cut bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		_ = conn.Close()
	}
	c.cut, c.conns = cut, nil
}

// TestSyncUnderRandomEditsPartitionsAndKills never overwrites or deletes what it expects to find at the end.
func TestSyncUnderRandomEditsPartitionsAndKills(t *testing.T) {
	t.Parallel()
	rng, g := rand.New(rand.NewPCG(*syncSeed, 2)), newSyncGroup(t, "when plaintext-big\npad 300000\nwhen plaintext\nsay plaintext-answer\n", 3)
	cables, owed := []*cable{g.cable(g.devices[0]), g.cable(g.devices[1]), g.cable(g.devices[2])}, []string{"plaintext-big"}
	g.devices[0].run("run", "plaintext-big")
	syncs(g.devices...)
	for step := range *syncSteps {
		i, token := rng.IntN(3), fmt.Sprintf("plaintext-%d.", step)
		d, file := g.devices[i], filepath.Join(g.devices[i].home, "skills", "plaintext-skill", fmt.Sprint(rng.IntN(2)))
		switch n := rng.IntN(20); {
		case n < 2:
			d.run("run", token)
			owed = append(owed, token)
		case n < 7:
			ids := d.ids()
			d.run("run", "--conversation", ids[rng.IntN(min(len(ids), 2))], token)
			owed = append(owed, token)
		case n < 10:
			was, _ := os.ReadFile(file)
			d.write(file, string(was)+token)
			owed = append(owed, token)
		case n < 12:
			cables[i].set(!cables[i].cut)
		case n < 16:
			cut := d.start("sync", "now")
			time.Sleep(time.Duration(rng.IntN(60)) * time.Millisecond)
			if n == 15 {
				g.killHub()
				g.startHub()
			}
			_, _ = cut.Process.Kill(), cut.Wait()
			d.killHost()
		case cables[i].cut:
			d.expect("cannot be reached", "sync", "now")
		default:
			syncs(d)
		}
	}
	for _, c := range cables {
		c.set(false)
	}
	syncs(slices.Repeat(g.devices, 3)...)
	want := g.devices[0].synced()
	for i, d := range g.devices[1:] {
		if got := d.synced(); !maps.Equal(got, want) {
			t.Fatalf("device %d has %v, and the first %v", i+1, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
		}
	}
	whole := strings.Join(slices.Collect(maps.Values(want)), "")
	for _, token := range owed {
		if !strings.Contains(whole, token) {
			t.Errorf("%s is lost", token)
		}
	}
	g.wantNoPlaintext(append(g.devices[0].ids(), "plaintext", "device-", "turn_started", g.devices[0].dir))

	g.killHub()
	if err := os.RemoveAll(filepath.Join(g.operator.home, "hub", "jetstream")); err != nil {
		t.Fatal(err)
	}
	g.startHub()
	late := newTerminal(t, "")
	if late.run("sync", "join", g.devices[1].run("sync", "invite")); !maps.Equal(late.synced(), want) {
		t.Error("a device that joins after the hub was wiped has other data")
	}
}

func (g *syncGroup) wantNoPlaintext(words []string) {
	t, stored := g.operator.t, 0
	err := filepath.WalkDir(g.operator.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		stored += bytes.Count(content, []byte(`"batch"`))
		for _, word := range words {
			if bytes.Contains(content, []byte(word)) || strings.Contains(strings.TrimPrefix(path, g.operator.home), word) {
				t.Errorf("the hub's %s has %q", path, word)
			}
		}
		return err
	})
	if err != nil || stored == 0 {
		t.Errorf("the hub's files hold %d records: %v", stored, err)
	}
}

const mirroredJob = `
when Clean up
call bash {"command":"echo x >> count; mkdir -p a; rm -r a"}
then
hold second
call bash {"command":"echo x >> count && mkdir -p a && rm -r a"}
then
say Cleaned.
when Look
say Seen.
`

func TestSyncedTurnsRunNothingAndGrantNothing(t *testing.T) {
	t.Parallel()
	g := newSyncGroup(t, mirroredJob, 2)
	a, b := g.devices[0], g.devices[1]
	a.run("external", "add", "outside", "--", "touch", "ran")
	a.run("external", "allow", "outside")
	a.expect("needs your approval", "run", "--approve", "ask", "Clean up")
	id := a.ids()[0]
	a.start("approve", "--run")
	a.awaitHeld("second")
	syncs(a, b)
	b.expect(`"state":"interrupted".*"workspace":"".*"mirror":true`, "status", id, "--json")
	b.expect("another device", "status", id)
	b.expect("No changes", "undo", id)
	if _, err := os.Stat(filepath.Join(b.dir, "count")); err == nil || len(b.model.Requests()) > 0 {
		t.Fatal("a turn that came by sync ran by itself")
	}

	// Carried on here, it works in this folder and asks again for what the other device allowed.
	b.model.Release("second")
	b.expect("needs your approval", "resume", id, "--approve", "ask")
	b.expect("Cleaned", "approve", id)
	for _, d := range g.devices {
		if count, _ := os.ReadFile(filepath.Join(d.dir, "count")); string(count) != "x\n" {
			t.Errorf("%s/count is %q", d.dir, count)
		}
	}
	if epochs := slices.Compact(jsonField(b.run("replay", id, "--json"), "epoch")); !slices.Equal(epochs, []string{"1", "2"}) {
		t.Errorf("the epochs are %v", epochs)
	}

	// The first device is still in its own turn, which is left to end and then kept as a fork.
	syncs(b)
	a.expect("a turn is running in it", "sync", "now")
	a.model.Release("second")
	if !eventually(func() bool { syncs(a); return len(a.ids()) == 2 }) {
		t.Fatal("no fork was made")
	}
	if syncs(b); !maps.Equal(a.synced(), b.synced()) {
		t.Error("the devices differ")
	}
	a.expect(`"workspace":"`+a.dir, "status", id, "--json")
	b.expect("orkas external allow outside", "run", "--agent", "outside", "Look")
}

func TestAnEditorAndAWatcherLearnThatSyncReplacedTheirHistory(t *testing.T) {
	t.Parallel()
	g := newSyncGroup(t, mirroredJob, 2)
	a, b := g.devices[0], g.devices[1]
	e := startEditor(a).open("")
	e.ends(e.prompt("Look"), "end_turn")
	syncs(a, b)
	wire := g.cable(a)
	wire.set(true)
	e.ends(e.prompt("Look again"), "end_turn")
	e.ends(e.prompt("Look once more"), "end_turn")
	b.run("run", "--conversation", e.id, "Look from elsewhere")
	watcher := a.start("watch", e.id)
	_, _ = watcher.stderr.ReadString('\n')
	wire.set(false)
	syncs(b, a)
	if told, _ := watcher.stderr.ReadString('\n'); !strings.Contains(told, "now a fork") {
		t.Errorf("the watcher was told %q", told)
	}

	e.heard = nil
	e.ends(e.prompt("Look at last"), "end_turn")
	e.wantText("agent_message", display.Rewound+"\n\nSeen.")
	a.expect("(?s)from elsewhere.*at last", "replay", e.id)
}

func TestSyncCommands(t *testing.T) {
	t.Parallel()
	g := newSyncGroup(t, mirroredJob, 2)
	a, b, c := g.devices[0], g.devices[1], newTerminal(t, "")
	c.expect("not set up", "sync", "now")
	c.expect(`^\{"paired":false`, "sync", "status", "--json")
	c.expect("not a whole invitation", "sync", "join", "orkas1-abc")
	c.expect("refuses the credentials", "sync", "init", "nats://owner:wrong@"+g.url.Host)
	b.expect("in a group already", "sync", "join", a.run("sync", "invite"))
	a.expect("up to 60 minutes", "sync", "invite", "--expires", "2h")
	a.expect(`device-1 +\d`, "sync", "devices")

	watch := b.start("watch", "--json")
	_, _ = watch.stderr.ReadString('\n')
	for _, d := range g.devices {
		d.expect("Sync is live", "sync", "live", "ON")
	}
	id := jsonField(a.run("run", "--json", "Look"), "conversation")[0]
	if want := a.run("replay", id, "--json"); watch.finish(t, strings.Count(want, "\n")+1) != want {
		t.Error("watch did not show the events that arrived")
	}
	const title = "quince-7391"
	onDisk := func() bool {
		files, _ := filepath.Glob(filepath.Join(home.Home(a.home).Journal(), "*"))
		return slices.ContainsFunc(files, func(path string) bool {
			content, _ := os.ReadFile(path)
			return bytes.Contains(content, []byte(title))
		})
	}
	if a.run("rename", id, title); !onDisk() || !eventually(func() bool { return strings.Contains(b.run("list"), title) }) {
		t.Fatal("the title was not stored, or did not arrive")
	}
	b.run("delete", id)
	if !eventually(func() bool { return len(a.ids()) == 0 && !onDisk() }) {
		t.Fatal("the deletion did not arrive, or left its text in the journal")
	}

	a.expect("that is this device", "sync", "remove", "device-0")
	a.expect("is removed", "sync", "remove", "Device-1")
	b.expect("has been removed", "sync", "now")
	b.expect("no longer syncs", "sync", "leave")
	a.expect("has been refilled", "sync", "refill")
	if password, _ := g.url.User.Password(); strings.Contains(a.run("sync", "status", "--json"), password) {
		t.Error("the status has the hub's password")
	}
}

// BenchmarkSyncToANewDevice times `sync join` from a cold start. A third of the events hold 2 KB of words that are their own.
func BenchmarkSyncToANewDevice(b *testing.B) {
	g, rng := newSyncGroup(b, readsJob(32), 1), rand.New(rand.NewPCG(1, 1))
	first := g.devices[0]
	first.read(32)
	id, file := first.ids()[0], filepath.Join(first.dir, "export")
	export, c := first.run("export", id), client.New(home.Home(first.home), nil)
	defer c.Close()
	for range *syncConversations - 1 {
		parts := strings.Split(strings.ReplaceAll(export, id, events.NewID()), "which a step reads whole")
		for i := range parts[1:] {
			parts[i] += fmt.Sprintf("%x %x %x %x %x", rng.Uint32()>>16, rng.Uint32()>>16, rng.Uint32()>>16, rng.Uint32()>>16, rng.Uint32()>>16)
		}
		first.write(file, strings.Join(parts, ""))
		if _, err := client.Call(b.Context(), c, control.Import, control.Importing{Path: file}); err != nil {
			b.Fatal(err)
		}
	}
	began := time.Now()
	sent := gjson.Get(first.run("sync", "now", "--json"), "sent.events").Int()
	sending := time.Since(began)
	for b.Loop() {
		b.StopTimer()
		next, code := newTerminal(b, ""), first.run("sync", "invite")
		b.StartTimer()
		if received := gjson.Get(next.run("sync", "join", code, "--json"), "received.events").Int(); received != sent {
			b.Fatalf("%d events arrived of %d", received, sent)
		}
	}
	first.run("run", "hello")
	began = time.Now()
	syncs(first)
	b.ReportMetric(float64(time.Since(began).Milliseconds()), "ms/one-more-turn")
	b.ReportMetric(sending.Seconds(), "s/send")
	b.ReportMetric(float64(sent), "events")
	b.ReportMetric(float64(len(export)**syncConversations)/1e6, "MB")
	blocks, _ := filepath.Glob(filepath.Join(g.operator.home, "hub/jetstream/*/streams/*/msgs/*.blk"))
	var stored int64
	for _, block := range blocks {
		if info, err := os.Stat(block); err == nil {
			stored += info.Size()
		}
	}
	b.ReportMetric(float64(stored)/1e6, "MB/hub")
}
