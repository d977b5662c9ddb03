//go:build linux

package host

import (
	"testing"
	"time"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
)

func TestAnIdleHostStaysWhileAScheduleIsActive(t *testing.T) {
	w := newWorld(t, "when hello\nsay Hello.")
	r, terminal := w.start(Options{}), w.terminal()
	_, err := client.Call(w.ctx, r.client, control.AddSchedule, control.Schedule{
		Cron: "@yearly", Prompt: "hello", Workspace: terminal.Workspace, Model: terminal.Model, Environ: terminal.Environ,
	})
	must(t, err)
	r.stop()

	r = w.start(Options{IdleTimeout: 20 * time.Millisecond})
	go r.leaveWhenUnneeded()
	select {
	case <-r.leaving.Done():
		t.Fatal("the host left its schedule")
	case <-time.After(10 * r.IdleTimeout):
	}
	_, err = client.Call(w.ctx, r.client, control.PauseSchedule, "hello")
	must(t, err)
	r.client.Close()
	eventually(t, "the host leaves", func() bool { return r.leaving.Err() != nil })
}

func TestAScheduledRunIsNotTheUsersOwnUntilTheyWriteInIt(t *testing.T) {
	w := newWorld(t, "when hello\nsay Hello.")
	r, terminal := w.start(Options{}), w.terminal()
	own := r.send("", "hello")
	r.wait(own)
	_, err := client.Call(w.ctx, r.client, control.AddSchedule, control.Schedule{
		Cron: "@yearly", Prompt: "hello", Workspace: terminal.Workspace, Model: terminal.Model, Environ: terminal.Environ,
	})
	must(t, err)
	run, err := client.Call(w.ctx, r.client, control.RunSchedule, control.RunOrder{Name: "hello", Conversation: events.NewID()})
	must(t, err)
	eventually(t, "the run ends", func() bool {
		runs, _ := client.Call(w.ctx, r.client, control.ListRuns, "hello")
		return runs[0].Status == events.Done
	})
	expectLatest := func(own bool, want string) {
		t.Helper()
		if got, err := r.client.Find(w.ctx, control.Query{Workspace: w.workspace, Own: own}); got.ID != want {
			t.Errorf("the latest is %q (%v), not %s", got.ID, err, want)
		}
	}
	expectLatest(false, run.Conversation)
	expectLatest(true, own.Conversation)
	r.wait(r.send(run.Conversation, "hello"))
	expectLatest(true, run.Conversation)
}
