package nodes

import "time"

const (
	beat = 500 * time.Millisecond
	// DefaultPatience is for how many seconds one end of an attempt may be silent before the other takes it for dead.
	DefaultPatience = 15
	minPatience     = 2
	// maxPatience keeps the longest outage within the time for which a seat goes on proposing.
	maxPatience = 30
	// outages is how many times as long a hub that is away, or the first sign of a node, is waited for.
	outages = 4
)

// vigil counts beats and not time, so that a machine which was asleep or stalled does not blame the other end.
type vigil struct {
	patience int
	// unheard is the beats since the other end was heard, and silent those of them since this end last lacked the hub.
	unheard, silent int
}

func newVigil(seconds int) vigil {
	return vigil{patience: min(max(seconds, minPatience), maxPatience) * int(time.Second/beat)}
}

func (v *vigil) heard() { v.unheard, v.silent = 0, 0 }

func (v *vigil) tick(connected bool) {
	if v.unheard, v.silent = v.unheard+1, v.silent+1; !connected {
		v.silent = 0
	}
}

func (v *vigil) dead() bool { return v.silent > v.patience }

func (v *vigil) hopeless() bool { return v.unheard > outages*v.patience }

func (v *vigil) waited() time.Duration {
	return (time.Duration(v.unheard) * beat).Truncate(time.Second)
}
