//go:build linux

package host

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
)

var faults = flag.Int("faults", 6, "how many I/O errors to inject")

// TestIOErrorsAtRandomWrites breaks the disk at a random write of a team turn. The turn
// must end or fail with the reason, and a host on what the disk kept must finish it.
func TestIOErrorsAtRandomWrites(t *testing.T) {
	rng, w := rand.New(rand.NewPCG(*seed, 1)), newWorld(t, teamJob)
	const writesInATurn = 30
	failed, stacks := 0, make([]byte, 16<<20)
	for i := range *faults {
		w.write("input", "the input\n")
		w.write("effects", "")
		left, disk := new(atomic.Int64), vfs.NewCrashableMem()
		left.Store(1 << 30)
		h, err := start(Options{Home: w.home, Log: zerolog.Nop()}, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && left.Add(-1) < 0 {
				return syscall.EIO
			}
			return nil
		})), "journal")
		must(t, err)
		ended := make(chan error, 1)
		go func() { ended <- h.wait(w.ctx) }()
		left.Store(rng.Int64N(writesInATurn))

		var shown []string
		c := client.New(w.home, nil)
		turn := c.Turn(control.Listing{}, w.terminal())
		if err = turn.Send(w.ctx, client.Message{Text: "team job"}); err == nil {
			_, err = turn.Wait(w.ctx, client.Watcher{Event: func(_ *events.Event, raw []byte) error { shown = append(shown, string(raw)); return nil }}, nobody)
		}
		if c.Close(); err == nil {
			left.Store(1 << 30)
			h.leave()
		} else {
			failed++
		}
		// A client that may start a host does so where this one is told that there is none.
		if reason := <-ended; err != nil && (!errors.Is(reason, syscall.EIO) || !errors.Is(err, client.ErrNoHost) && !strings.Contains(err.Error(), syscall.EIO.Error())) {
			t.Fatalf("the turn failed with %v, and the host with %v", err, reason)
		}
		// A real host's calls end with its process.
		eventually(t, "the calls end", func() bool { return !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("seat.(*Seat).Go")) })
		w.finishJob(aftermath{
			name: fmt.Sprint("I/O error ", i), acknowledged: shown,
			disk: disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: rng.IntN(3) * 50, RNG: rng}),
		}, rng)
	}
	if t.Logf("recovered from %d I/O errors that failed a turn", failed); failed == 0 {
		t.Error("no error fell in a turn")
	}
}
