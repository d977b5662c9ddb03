//go:build linux

package host

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/internal/scripted"
	"orkas/projections"
)

// teamJob has two workers and the commander each leave a mark in the file "effects".
const teamJob = `
when team job
  call dispatch_to {"to":"coder","message":"part one"}
  call dispatch_to {"to":"coder","message":"part two"}
then
  expect One is done.
  expect Two is done.
  call bash {"command":"echo commander >> effects"}
then
  say The job is done.

when part one
  call bash {"command":"echo one >> effects"}
  call read_file {"path":"input"}
then
  expect the input
  pad 70000
  say One is done.

when part two
  call read_file {"path":"./input"}
  call edit_file {"path":"input","old_string":"the input","new_string":"the input, edited"}
then
  call bash {"command":"echo two >> effects"}
then
  say Two is done.
`

// world is a home, a workspace and a model, in which hosts come and go.
type world struct {
	t         testing.TB
	ctx       context.Context
	home      home.Home
	workspace string
	model     *scripted.Server
}

func newWorld(t testing.TB, script string) *world {
	model, err := scripted.Start(script)
	must(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(func() {
		cancel()
		must(t, model.Close())
	})
	w := &world{t: t, ctx: ctx, home: home.Home(t.TempDir()), workspace: t.TempDir(), model: model}
	must(t, w.home.Furnish())
	w.write("input", "the input\n")
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) write(name, content string) {
	must(w.t, os.WriteFile(filepath.Join(w.workspace, name), []byte(content), 0o600))
}

func (w *world) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(w.workspace, name))
	return string(content)
}

func (w *world) terminal() control.Terminal {
	return control.Terminal{
		Workspace: w.workspace, Model: "openai/scripted",
		Environ: []string{"PATH=" + os.Getenv("PATH"), "OPENAI_BASE_URL=" + w.model.URL},
	}
}

// running is a host in this process, with a client of it.
type running struct {
	*Host
	*world
	client *client.Client
	stop   func()
}

func (w *world) start(options Options) *running { return w.startOn(vfs.NewMem(), options) }

func (w *world) startOn(disk vfs.FS, options Options) *running {
	options.Home, options.Log = w.home, zerolog.Nop()
	h, err := start(options, disk, "journal")
	must(w.t, err)
	r := &running{Host: h, world: w, client: client.New(w.home, nil)}
	r.stop = sync.OnceFunc(func() {
		r.client.Close()
		h.leave()
		must(w.t, h.wait(w.ctx))
	})
	w.t.Cleanup(r.stop)
	return r
}

func (r *running) send(conversation, text string) *client.Turn {
	turn := r.client.Turn(control.Listing{ID: conversation}, r.terminal())
	must(r.t, turn.Send(r.ctx, client.Message{Text: text}))
	return turn
}

func (r *running) wait(turn *client.Turn) client.Outcome {
	outcome, err := turn.Wait(r.ctx, client.Watcher{Event: func(*events.Event, []byte) error { return nil }}, nobody)
	must(r.t, err)
	return outcome
}

func nobody([]projections.Ask) bool { return false }

func (r *running) history(conversation string) (all []*events.Event) {
	must(r.t, r.journal.Replay(conversation, func(e *events.Event) { all = append(all, e) }))
	return all
}

func count(all []*events.Event, match func(*events.Event) bool) int {
	return len(slices.DeleteFunc(slices.Clone(all), func(e *events.Event) bool { return !match(e) }))
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}
