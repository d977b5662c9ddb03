package host

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// reachable is false once the home, and so the socket, has been deleted.
func (h *Host) reachable() bool {
	now, _ := os.Stat(h.Home.Socket())
	return os.SameFile(now, h.socket)
}

func (h *Host) leaveWhenUnneeded() {
	defer h.leave()
	tick := time.NewTicker(min(cmp.Or(h.IdleTimeout/10, time.Second), time.Second))
	defer tick.Stop()
	for busy, visits := time.Now(), uint64(0); h.reachable(); {
		present, total := h.bus.Guests()
		if h.rooms.count() == 0 && h.worked.Swap(false) {
			runtime.GC() // pools let go only at a second collection
			debug.FreeOSMemory()
		}
		if h.IdleTimeout == 0 || present > 0 || total != visits || h.rooms.count() > 0 || h.shells.Busy() || h.featuresBusy() {
			busy, visits = time.Now(), total
		} else if time.Since(busy) >= h.IdleTimeout {
			return
		}
		select {
		case <-h.leaving.Done():
			return
		case <-tick.C:
		}
	}
}
