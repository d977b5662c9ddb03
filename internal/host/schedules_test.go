//go:build linux

package host

import (
	"testing"
	"time"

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
