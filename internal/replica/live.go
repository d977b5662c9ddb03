package replica

import (
	"context"
	"maps"
	"time"

	"orkas/internal/config"
	"orkas/internal/stamp"
	"orkas/journal"
)

const (
	// glance is how often live sync looks for changes here, and lookout how often it asks the hub unprompted.
	glance  = time.Second
	lookout = 30 * time.Second
)

func (r *Replica) wantsLive() bool {
	settings, err := config.Load(string(r.Home))
	return err == nil && settings.Sync.Live || err != nil && r.live.Load()
}

// held is true of a backup until the user has it sync.
func (r *Replica) held() bool { return exists(r.Home.SyncHeld()) }

// Live reports whether the replica is syncing by itself.
func (r *Replica) Live() bool { return r.live.Load() }

// Nudge has live sync look at once. It does not block.
func (r *Replica) Nudge() {
	select {
	case r.bell <- struct{}{}:
	default:
	}
}

// Watch syncs whenever something changes, while the setting asks for that and until ctx ends.
func (r *Replica) Watch(ctx context.Context) {
	tick := time.NewTicker(glance)
	defer tick.Stop()
	var files map[string]stamp.Stamp
	var due time.Time
	for pause, failed := glance, false; ; {
		select {
		case <-ctx.Done():
			return
		case <-r.bell:
			due = time.Time{}
		case <-tick.C:
		}
		if live := r.Paired() && r.wantsLive() && !r.held(); r.live.Swap(live) && !live {
			r.Close()
			due = time.Time{}
		}
		if !r.Live() || time.Now().Before(due) && (failed || !r.changed(files)) {
			continue
		}
		files = r.stamps()
		_, err := r.Sync(ctx) // Status tells of it
		if failed = err != nil; failed {
			due, pause = time.Now().Add(pause), min(2*pause, lookout)
		} else {
			due, pause = time.Now().Add(lookout), glance
		}
	}
}

func (r *Replica) changed(files map[string]stamp.Stamp) bool {
	touched, _ := r.Journal.NoteNames(journal.Touched) // a sync would report the failure
	return len(touched) > 0 || !maps.Equal(files, r.stamps())
}
