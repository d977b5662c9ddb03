//go:build linux

package host

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/internal/bus"
	"orkas/internal/client"
	"orkas/internal/control"
)

func TestAnIdleHostLeavesButABusyOneStays(t *testing.T) {
	w := newWorld(t, "when hello\nhold gate\nsay Hello.")
	r := w.start(Options{IdleTimeout: 20 * time.Millisecond})
	r.send("", "hello")
	r.client.Close()
	go r.leaveWhenUnneeded()
	select {
	case <-r.leaving.Done():
		t.Fatal("the host left a turn that was running")
	case <-time.After(10 * r.IdleTimeout):
	}
	w.model.Release("gate")
	eventually(t, "the host leaves", func() bool { return r.leaving.Err() != nil })
}

func TestAFailedWriteFailsTheTurnAndLosesNothing(t *testing.T) {
	w := newWorld(t, "when hello\nhold gate\nsay Hello.")
	disk := vfs.NewCrashableMem()
	full := &errorfs.Toggle{Injector: errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSync {
			return syscall.ENOSPC
		}
		return nil
	})}
	h, err := start(Options{Home: w.home, Log: zerolog.Nop()}, errorfs.Wrap(disk, full), "journal")
	must(t, err)
	ended := make(chan error, 1)
	go func() { ended <- h.wait(w.ctx) }()

	c := client.New(w.home, nil)
	defer c.Close()
	turn := c.Turn(control.Listing{}, w.terminal())
	must(t, turn.Send(w.ctx, client.Message{Text: "hello"}))
	_, err = turn.Wait(w.ctx, client.Watcher{Event: func(e *events.Event, _ []byte) error {
		switch e.From {
		case events.Commander:
			t.Error("an event that was not synced was shown")
		case events.User:
			full.On()
			w.model.Release("gate")
		}
		return nil
	}}, nobody)
	if err == nil || !strings.Contains(err.Error(), "is full") || !errors.Is(<-ended, syscall.ENOSPC) {
		t.Fatalf("the turn ended with %v", err)
	}

	r := w.startOn(disk.CrashClone(vfs.CrashCloneCfg{}), Options{})
	listing, err := r.client.Find(w.ctx, control.Query{ID: turn.Conversation})
	must(t, err)
	if outcome := r.wait(r.client.Turn(listing, w.terminal())); outcome.Answer != "Hello." {
		t.Errorf("the resumed turn ended %+v", outcome)
	}
}

func TestAMessageThatReachesANewHostFirstStillJoinsTheTurn(t *testing.T) {
	w, disk := newWorld(t, "when first\nhold never\nwhen second\nhold never"), vfs.NewMem()
	before := w.startOn(disk, Options{})
	id := before.send("", "first").Conversation
	before.stop()

	r, terminal := w.startOn(disk, Options{Reunion: time.Hour}), w.terminal()
	if _, err := r.open(control.Opening{Conversation: id, Message: true, Terminal: &terminal}); !errors.Is(err, errNotNow) {
		t.Fatalf("the message was let in before the waiting client: %v", err)
	}
	listing, err := r.client.Find(w.ctx, control.Query{ID: id})
	must(t, err)
	must(t, r.client.Turn(listing, terminal).Resume(w.ctx))
	if turn := r.send(id, "second"); turn.Number != 1 {
		t.Errorf("the message is in turn %d", turn.Number)
	}
}

type homeDialer struct{ *world }

func (d homeDialer) Dial(_, _ string) (net.Conn, error) { return d.home.Dial() }

func TestAClientSpeaksOnlyAsTheUser(t *testing.T) {
	w := newWorld(t, "")
	w.start(Options{})
	password, err := w.home.Password(bus.ClientUser)
	must(t, err)
	refusals := make(chan error, 10)
	conn, err := nats.Connect("", nats.SetCustomDialer(homeDialer{w}), nats.UserInfo(bus.ClientUser, password),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	must(t, err)
	defer conn.Close()

	id := events.NewID()
	for name, attempt := range map[string]func(){
		"speak as the commander":       func() { _ = conn.Publish(events.SaySubject(id, events.Commander), nil) },
		"publish an event":             func() { _ = conn.Publish(events.EventSubject(id), nil) },
		"read another terminal's keys": func() { _, _ = conn.SubscribeSync(control.Open.Subject()) },
	} {
		attempt()
		select {
		case err := <-refusals:
			if !errors.Is(err, nats.ErrPermissionViolation) {
				t.Errorf("%s: %v", name, err)
			}
		case <-time.After(time.Minute):
			t.Errorf("a client can %s", name)
		}
	}
}

func TestATurnThatWaitsHoldsNoFileAndCanStillBeUndone(t *testing.T) {
	w := newWorld(t, `
when write and ask
  call bash {"command":"echo one > first"}
then
  call ask_user {"question":"Go on?"}
then
  call bash {"command":"echo two > second"}
then
  say Written.`)
	r := w.start(Options{})
	turn := r.send("", "write and ask")
	if outcome := r.wait(turn); outcome.Status != events.Blocked {
		t.Fatalf("the turn is %+v", outcome)
	}
	eventually(t, "undo's files are closed", func() bool {
		descriptors, _ := filepath.Glob("/proc/self/fd/*")
		return !slices.ContainsFunc(descriptors, func(link string) bool {
			path, _ := os.Readlink(link)
			return strings.HasPrefix(path, w.home.Undo())
		})
	})
	r.wait(r.send(turn.Conversation, "Yes"))
	changes, err := client.Call(w.ctx, r.client, control.Changes, control.TurnRef{Conversation: turn.Conversation})
	if want := []control.FileChange{{Path: "first", Change: "added"}, {Path: "second", Change: "added"}}; err != nil || !slices.Equal(changes.Files, want) {
		t.Errorf("the changes are %+v (%v)", changes, err)
	}
}
