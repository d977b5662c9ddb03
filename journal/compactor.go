package journal

import (
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// compactor is a pebble.CompactionScheduler that runs one compaction at a time, and none before start.
// Opening waits for those under way, which in a large journal would hold up every few starts of a host.
type compactor struct {
	db                 pebble.DBForCompaction
	wanted, done, stop chan struct{}
	running            sync.WaitGroup
}

func newCompactor() *compactor {
	return &compactor{wanted: make(chan struct{}, 1), done: make(chan struct{}, 1), stop: make(chan struct{})}
}

func (c *compactor) start() {
	c.running.Go(func() {
		for next := c.wanted; ; {
			select {
			case <-c.stop:
				return
			case <-next:
			}
			next = c.wanted
			if waiting, _ := c.db.GetWaitingCompaction(); waiting && c.db.Schedule(c) {
				next = c.done
			}
		}
	})
}

func (c *compactor) Register(_ int, db pebble.DBForCompaction) { c.db = db }

func (c *compactor) Unregister() {
	close(c.stop)
	c.running.Wait()
}

func (c *compactor) TrySchedule() (bool, pebble.CompactionGrantHandle) {
	c.UpdateGetAllowedWithoutPermission()
	return false, nil
}

func (c *compactor) UpdateGetAllowedWithoutPermission() {
	select {
	case c.wanted <- struct{}{}:
	default:
	}
}

// The compactor is each compaction's pebble.CompactionGrantHandle too.

func (c *compactor) Done()                                             { c.done <- struct{}{} }
func (c *compactor) Started()                                          {}
func (c *compactor) MeasureCPU(pebble.CompactionGoroutineKind)         {}
func (c *compactor) CumulativeStats(pebble.CompactionGrantHandleStats) {}
