//go:build linux

package host

import (
	"fmt"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// BenchmarkSlowSyncs times a step that reads a file, the scripted model's time included, on disks whose syncs take so long.
func BenchmarkSlowSyncs(b *testing.B) {
	const steps = 50
	script := "when go\n"
	for n := range steps {
		script += fmt.Sprintf("call read_file {\"path\":\"input\",\"limit\":%d}\nthen\n", n+1)
	}
	for _, delay := range []time.Duration{0, 5 * time.Millisecond} {
		b.Run(delay.String(), func(b *testing.B) {
			r := newWorld(b, script+"say Read.").startOn(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
				if op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSync {
					time.Sleep(delay)
				}
				return nil
			})), Options{})
			for b.Loop() {
				if outcome := r.wait(r.send("", "go")); outcome.Answer != "Read." {
					b.Fatalf("the turn ended %+v", outcome)
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*steps), "ms/step")
		})
	}
}
