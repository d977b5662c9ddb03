//go:build linux

package main

import (
	"bytes"
	"errors"
	"net"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

func TestWatchGetsEveryEventOnceHoweverItStalls(t *testing.T) {
	t.Parallel()
	// The turn has more events and bytes than any pipe, socket or backlog holds.
	reads := strings.Repeat(`call read_file {"path":"file"}`+"\n"+`call read_file {"path":"./file"}`+"\n", 100) + "then\n"
	tm := newTerminal(t, "when work\nhold gate\n"+strings.Repeat(reads, 3)+"say Done.\nwhen hello\nsay Hello.")
	if err := os.WriteFile(tm.dir+"/file", bytes.Repeat([]byte("text\n"), 400), 0o600); err != nil {
		t.Fatal(err)
	}
	watching := func(args ...string) *background {
		watch := tm.start(append([]string{"watch", "--json"}, args...)...)
		if line, _ := watch.stderr.ReadString('\n'); !strings.HasPrefix(line, "Watching") {
			t.Fatalf("watch says %q", line)
		}
		return watch
	}
	tm.run("run", "hello")
	ofAll := watching()
	id := tm.run("run", "--detach", "work")
	unread, frozen := watching(id, "--from", "1"), watching(id, "--from", "1")
	_, _ = frozen.stdout.Peek(1)
	for _, watch := range []*background{frozen, ofAll} {
		_ = watch.Process.Signal(syscall.SIGSTOP)
	}

	tm.model.Release("gate")
	if answer := tm.run("resume", id); answer != "Done." {
		t.Fatalf("the answer is %q", answer)
	}
	tm.run("host", "stop")
	tm.run("run", "--conversation", id, "hello")
	late := watching(id, "--from", "1")

	want := tm.run("replay", "--json", id)
	for name, watch := range map[string]*background{"unread": unread, "frozen": frozen, "late": late, "of all": ofAll} {
		_ = watch.Process.Signal(syscall.SIGCONT)
		if got := watch.finish(t, strings.Count(want, "\n")+1); got != want {
			t.Errorf("the %s watch printed %d lines that differ from the journal's %d", name, strings.Count(got, "\n")+1, strings.Count(want, "\n")+1)
		}
	}
}

func TestObserverReadsEventsAndNothingElse(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "when hello\nsay Hello.")
	observe := tm.start("observe")
	line, _ := observe.stdout.ReadString('\n')
	address, err := url.Parse(strings.TrimSpace(line))
	if err != nil || address.Scheme != "nats" || address.Hostname() != "127.0.0.1" {
		t.Fatalf("observe printed %q", line)
	}
	if conn, err := nats.Connect(address.Host); err == nil {
		conn.Close()
		t.Error("a client without credentials got in")
	}
	refusals := make(chan error, 10)
	conn, err := nats.Connect(address.String(), nats.ReconnectWait(10*time.Millisecond), nats.MaxReconnects(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	everything, _ := conn.SubscribeSync(">")

	for round := range 2 {
		if !eventually(func() bool { return conn.Stats().Reconnects >= uint64(round) && conn.FlushTimeout(time.Second) == nil }) {
			t.Fatal("the observer did not get back in")
		}
		tm.run("run", "hello")
		var committed []string
		for deltas := 0; len(committed) < 4 || deltas == 0; {
			msg, err := everything.NextMsg(time.Minute)
			switch {
			case err != nil:
				t.Fatal(err)
			case strings.HasSuffix(msg.Subject, ".event"):
				committed = append(committed, string(msg.Data))
			case strings.HasSuffix(msg.Subject, ".live") && bytes.Contains(msg.Data, []byte(`"kind":"delta"`)):
				deltas++
			default:
				t.Fatalf("the observer can read %s", msg.Subject)
			}
		}
		if got, want := strings.Join(committed, "\n"), tm.run("replay", "--json"); got != want {
			t.Errorf("the observer saw\n%s\nand the journal has\n%s", got, want)
		}
		if round == 0 {
			tm.run("host", "stop")
		}
	}

	for _, subject := range []string{"orkas.chat.aaaaaaaaaaaa.say.user", "orkas.chat.aaaaaaaaaaaa.event", "orkas.control.shutdown"} {
		_ = conn.Publish(subject, []byte("{}"))
		select {
		case err := <-refusals:
			if !errors.Is(err, nats.ErrPermissionViolation) {
				t.Errorf("publishing on %s: %v", subject, err)
			}
		case <-time.After(time.Minute):
			t.Errorf("the observer can publish on %s", subject)
		}
	}
	conn.Close()
	observe.finish(t, 0)
	if conn, err := net.Dial("tcp", address.Host); err == nil {
		_ = conn.Close()
		t.Error("the port outlives the command")
	}
}
