package recall

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyUnfinishedWorkIsResumedAndNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "note")
		var building atomic.Bool
		// host runs for a minute, and counts what it resumed.
		host := func(do func(*Backlog)) int32 {
			life, leave := context.WithCancel(t.Context())
			var resumed atomic.Int32
			b := &Backlog{Path: path, Life: life, Building: building.Load}
			b.Resume(func(work Work) {
				if resumed.Add(1); work.Model != "small" {
					t.Errorf("resumed %+v", work)
				}
			})
			do(b)
			time.Sleep(time.Minute)
			leave()
			time.Sleep(time.Minute)
			return resumed.Load()
		}
		idle, search := func(*Backlog) {}, func(b *Backlog) { b.Begin(Work{Model: "small"})() }
		for i, step := range []struct {
			do       func(*Backlog)
			building bool
			resumed  int32
		}{
			{search, false, 0}, {idle, false, 0},
			{search, true, 0}, {idle, false, 1}, {idle, false, 0},
			{search, true, 0}, {search, true, 0}, {idle, true, 1}, {idle, true, 1}, {idle, true, 1}, {idle, true, 0},
		} {
			building.Store(step.building)
			if got := host(step.do); got != step.resumed {
				t.Errorf("host %d resumed %d times, want %d", i, got, step.resumed)
			}
		}
	})
}
