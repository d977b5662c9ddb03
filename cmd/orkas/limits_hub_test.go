//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"orkas/events"
	"orkas/internal/hub"
)

// sure and surely are for the steps with which a test sets its scene.
func sure(err error) {
	if err != nil {
		panic(err)
	}
}

func surely[Value any](value Value, err error) Value {
	sure(err)
	return value
}

// floodOf is a stream that repeats a text for ever.
func floodOf(text string) io.Reader {
	return &textFlood{block: strings.Repeat(text, 1+(32<<10)/len(text))}
}

type textFlood struct {
	block string
	at    int
}

func (f *textFlood) Read(p []byte) (int, error) {
	n := copy(p, f.block[f.at:])
	f.at = (f.at + n) % len(f.block)
	return n, nil
}

// swell makes a file sparse and of 16 GiB.
func (tm *terminal) swell(path string) string {
	tm.write(path, "")
	sure(os.Truncate(path, 16<<30))
	return path
}

func (tm *terminal) keepHubUsers(users []hub.User) {
	tm.write(filepath.Join(tm.home, "hub", "users.json"), string(surely(json.Marshal(users))))
}

// hubWith starts a hub that has these users already, and returns its owner's URL.
func (tm *terminal) hubWith(users ...hub.User) string {
	tm.keepHubUsers(users)
	return tm.runsHub()
}

// runsHub reads the hub's log, since one that crashed would otherwise hang in writing why.
func (tm *terminal) runsHub(flags ...string) (url string) {
	started := tm.start(append([]string{"hub", "--listen", "127.0.0.1:0"}, flags...)...)
	url = firstLine(tm.t, started)
	go func() { _, _ = io.Copy(io.Discard, started.stderr) }()
	return url
}

func hubUserNamed(name string) hub.User {
	return hub.User{Name: name, Password: "secret", Account: events.NewID(), Storage: hub.DefaultStorage}
}

func hubUsersNumbering(count int) []hub.User {
	users := []hub.User{hubUserNamed(hub.Owner)}
	for len(users) < count {
		users = append(users, hubUserNamed(fmt.Sprint("user", len(users))))
	}
	return users
}

func hubClient(t *testing.T, url string) *nats.Conn {
	conn := surely(hub.Dial(surely(hub.ParseAddress(url)), nats.NoReconnect()))
	t.Cleanup(conn.Close)
	return conn
}

func TestLimitHubUsers(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "")
	tm.keepHubUsers(hubUsersNumbering(1999))
	tm.refuses("up to 64 letters", "hub", "user", "add", strings.Repeat("a", 100_000))
	tm.refuses("from 1MB to 100TB", "hub", "user", "add", "last", "--storage", "1e300TB")
	tm.run("hub", "user", "add", "last")
	tm.refuses("at most 2000 users", "hub", "user", "add", "further")
	if names := jsonField(tm.run("hub", "user", "list", "--json"), "name"); len(names) != 2000 || names[1999] != "last" {
		t.Errorf("the hub has %d users", len(names))
	}
	if *slowLimits {
		tm.runsHub()
		tm.refuses("at most 2000 users", "hub", "user", "add", "further")
		tm.run("sync", "init", tm.run("hub", "user", "url", "last"))
	}
}

func TestLimitHubConnectionsAndSubscriptions(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "")
	url, conns := tm.hubWith(hubUsersNumbering(2)...), []*nats.Conn{}
	for range 512 {
		conns = append(conns, hubClient(t, url))
	}
	tm.refuses("as many connections as it allows", "node", "connect", url)
	tm.run("node", "connect", tm.run("hub", "user", "url", "user1"))

	for i := range 10_001 {
		surely(conns[0].ChanSubscribe(fmt.Sprint("subject.", i), make(chan *nats.Msg)))
	}
	if _ = conns[0].Flush(); !strings.Contains(fmt.Sprint(conns[0].LastError()), "maximum subscriptions") {
		t.Errorf("past 10,000 subscriptions: %v", conns[0].LastError())
	}
	conns[0].Close()
	if !eventually(func() bool { return tm.command("node", "connect", url).Run() == nil }) {
		t.Error("a connection that was closed made no room")
	}
}

func TestLimitHubStreamsAndConsumers(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "")
	url := tm.hubWith()
	js := surely(jetstream.New(hubClient(t, url)))
	for i := range 64 {
		surely(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: fmt.Sprint("s", i)}))
	}
	tm.refuses("as many streams as the hub", "sync", "init", url)
	consume := func() error {
		_, err := js.CreateConsumer(t.Context(), "s0", jetstream.ConsumerConfig{Durable: events.NewID(), MemoryStorage: true})
		return err
	}
	for range 16 {
		sure(consume())
	}
	if err := consume(); !strings.Contains(fmt.Sprint(err), "maximum consumers") {
		t.Errorf("past 16 consumers: %v", err)
	}
	sure(js.DeleteStream(t.Context(), "s1"))
	sure(js.DeleteStream(t.Context(), "s2"))
	tm.run("sync", "init", url)
}

func TestLimitHubMessages(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "")
	url := tm.hubWith()
	address, conn := surely(hub.ParseAddress(url)), hubClient(t, url)
	heard := surely(conn.SubscribeSync("subject"))
	sure(conn.Flush())
	for start, want := range map[string]string{"PUB subject 1048577\r\n": "Maximum Payload", "PUB subject 999999999\r\n": "Maximum Payload", "PUB ": "control line"} {
		raw := surely(net.Dial("tcp", address.Servers[0]))
		lines := bufio.NewScanner(raw)
		lines.Scan()
		fmt.Fprintf(raw, "CONNECT {\"verbose\":false,\"user\":%q,\"pass\":%q}\r\n%s%s", address.User, address.Password, start, strings.Repeat("a", 5000))
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), "-ERR") {
				break
			}
		}
		if !strings.Contains(lines.Text(), want) {
			t.Errorf("%q is answered with %q", start, lines.Text())
		}
		_, _ = io.Copy(raw, floodOf("a")) // it is cut off
		_ = raw.Close()
	}
	sure(conn.Publish("subject", make([]byte, 1<<20)))
	if m := surely(heard.NextMsgWithContext(t.Context())); len(m.Data) != 1<<20 {
		t.Errorf("the first message to arrive has %d bytes", len(m.Data))
	}
}

func TestLimitHubNodes(t *testing.T) {
	t.Parallel()
	tm, owner := newTerminal(t, ""), hubUserNamed(hub.Owner)
	for i := range 255 {
		owner.Guests = append(owner.Guests, hub.Guest{Name: fmt.Sprint("node", i), Password: "secret", Publish: []string{"a"}, Subscribe: []string{"a"}})
	}
	tm.run("node", "connect", tm.hubWith(owner))
	tm.run("node", "add", "last", "--agent", "builder")
	// Attempts that are refused count towards the rate too.
	for changes := 1; ; changes++ {
		printed, _ := tm.command("node", "add", "further", "--agent", "builder").CombinedOutput()
		if output := string(printed); changes >= 32 && strings.Contains(output, "too quickly: wait 5s") {
			break
		} else if changes > 500 || !strings.Contains(output, "may have 256 nodes") {
			t.Fatalf("after %d changes: %s", changes, output)
		}
	}
	tm.expect(`"name":"owner".*"nodes":256`, "hub", "user", "list", "--json")
	if roster := string(surely(os.ReadFile(filepath.Join(tm.home, "nodes.json")))); strings.Contains(roster, "further") {
		t.Errorf("a node that was refused is trusted: %s", roster)
	}
}

func TestLimitHubURLsAndCertificates(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "")
	url, huge := tm.hubWith(), tm.swell(filepath.Join(tm.dir, "huge"))
	const large = "huge is larger than 4 MiB"
	tm.refuses(large, "hub", "--dir", "other", "--listen", "127.0.0.1:0", "--tls-cert", huge, "--tls-key", huge)
	tm.refuses(large, "ui", "--no-open", "--remote", "--remote-listen", "127.0.0.1:0", "--tls-cert", huge, "--tls-key", huge)

	babbler := surely(net.Listen("tcp", "127.0.0.1:0"))
	defer babbler.Close()
	go func() {
		for conn, err := babbler.Accept(); err == nil; conn, err = babbler.Accept() {
			_, _ = io.Copy(conn, floodOf("a"))
			_ = conn.Close()
		}
	}()
	tm.keepsItsHost()
	for _, command := range [][]string{{"sync", "init"}, {"node", "connect"}, {"login"}} {
		tm.refuses(large, append(command, url+"?ca="+huge)...)
		tm.refuses("up to 64 servers", append(command, strings.Repeat(url+",", 1000))...)
		tm.refuses("does not speak NATS", append(command, babbler.Addr().String())...)
		piped := tm.command(append(command, "-")...)
		piped.Stdin = floodOf("\x00")
		if output, _ := piped.CombinedOutput(); !strings.Contains(string(output), "not a hub's URL") {
			t.Errorf("%v, with endless input: %.500s", command, output)
		}
	}
	tm.run("sync", "init", strings.Repeat(url+",", 64))
}
