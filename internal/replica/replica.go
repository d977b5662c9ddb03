// Package replica keeps a home's conversations, agents, skills and memory equal to those of its user's other devices.
//
// The devices share one log on a hub. Each record is signed, encrypted and names the hash of the one before, and
// JetStream takes it only from a device that has read them all. So every device folds the same records in the same
// order into marks of what the log holds, and sends whatever it has beyond the marks. A lost log is one with no marks.
package replica

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/journal"
	"orkas/projections"
)

const (
	// maxPasses bounds one sync with devices that keep writing.
	maxPasses  = 5
	maxNotices = 20
)

var (
	errUnpaired = errors.New("sync is not set up: `orkas sync init URL` starts it, and `orkas sync join CODE` joins devices that have it")
	errRemoved  = errors.New("this device has been removed from the group, and keeps what it has: `orkas sync join CODE` with a new invitation brings it back")
)

// Keeper is what a replica needs of the host that owns the journal.
type Keeper struct {
	Home    home.Home
	Journal *journal.Journal
	// Still, while it is held, keeps turns from starting and conversations from being added or deleted.
	Still sync.Locker
	// Busy reports whether a conversation has a writer of its own.
	Busy func(conversation string) bool
	Card func(conversation string, state *projections.State) *journal.Card
	// Delete removes all that is kept of a conversation, and Forget only what follows from its events.
	Delete, Forget func(conversation string) error
	// Purge, unless nil, ends each sync and finishes the work of those two.
	Purge func() error
	// Arrived hears of events once they are durable, and whether they replace others.
	Arrived func(arrived []events.Sealed, rewound bool)
}

// Replica is safe for concurrent use. It does one thing at a time.
type Replica struct {
	Keeper
	paired, live atomic.Bool
	problem      atomic.Pointer[string]
	// bell rings when there may be something to sync.
	bell chan struct{}

	mu    sync.Mutex
	me    *identity
	relay *relay
	state state
	// unsaved are the notes that will be stored with the state.
	unsaved map[string][]byte
	keys    map[string][]byte
	// tail is the stream's last sequence number, as it was last read.
	tail uint64
	// written is the hash of its latest record, and heard counts the others, which may be from a copy of this device.
	written string
	heard   int
	// named is set once it has told its name. It does not insist, since a copy may go by another.
	named   bool
	outcome control.Synced
	parked  []string
	folds   map[string]*fold
}

// Open costs a home that does not sync one failed stat. It must come before the journal's first append.
func Open(keeper Keeper) *Replica {
	r := &Replica{Keeper: keeper, bell: make(chan struct{}, 1)}
	r.setPaired(exists(r.secret().Path()))
	return r
}

// Paired reports whether the device is in a group.
func (r *Replica) Paired() bool { return r.paired.Load() }

func (r *Replica) setPaired(paired bool) {
	r.paired.Store(paired)
	r.Journal.Track(paired)
}

// Close returns once nothing is at work, which the end of its context sees to.
func (r *Replica) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hangUp()
}

func (r *Replica) hangUp() {
	if r.relay != nil {
		r.relay.conn.Close()
		r.relay = nil
	}
}

// do runs work from the stored state, so that nothing is left of earlier work that failed.
func (r *Replica) do(work func() error) (control.Synced, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcome, r.unsaved, r.keys, r.folds = control.Synced{}, map[string][]byte{}, map[string][]byte{}, map[string]*fold{}
	var err error
	if r.state, err = r.storedState(); err == nil && r.me == nil && r.Paired() {
		r.me, err = r.secret().Load()
	}
	if err == nil {
		err = work()
	}
	if r.Purge != nil {
		err = errors.Join(err, r.Purge())
	}
	if r.folds = nil; err != nil || !r.live.Load() {
		r.hangUp()
	}
	return r.outcome, err
}

// Sync takes in what the other devices have sent, and sends what they lack.
func (r *Replica) Sync(ctx context.Context) (control.Synced, error) {
	return r.do(func() error { return r.round(ctx) })
}

func (r *Replica) round(ctx context.Context) (err error) {
	defer func() {
		if r.problem.Store(nil); err != nil {
			r.problem.Store(new(err.Error()))
		}
	}()
	if err := r.connect(); err != nil {
		return err
	} else if err := os.RemoveAll(r.Home.SyncHeld()); err != nil {
		return err
	} else if err := r.pull(ctx); err != nil {
		return err
	}
	for range maxPasses {
		heard := r.heard
		if err := r.push(ctx); err != nil {
			return err
		} else if r.heard == heard {
			break
		}
	}
	r.state.Synced = time.Now()
	return r.save()
}

func (r *Replica) connect() (err error) {
	switch {
	case r.me == nil:
		return errUnpaired
	case r.removed():
		return errRemoved
	case r.relay != nil && r.relay.conn.IsConnected():
		return nil
	}
	r.hangUp()
	r.relay, err = dial(r.me.Hub, r.me.Group, r.Nudge)
	return err
}

func (r *Replica) removed() bool { return r.state.Known[r.me.Member.ID()].Removed }

func (r *Replica) notify(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if r.retract(text); len(r.outcome.Notices) < maxNotices {
		r.outcome.Notices = append(r.outcome.Notices, text)
	}
	notices := r.state.Notices
	r.state.Notices = append(notices[max(len(notices)+1-maxNotices, 0):], control.SyncNotice{Time: time.Now(), Text: text})
}

func (r *Replica) retract(text string) {
	r.outcome.Notices = slices.DeleteFunc(r.outcome.Notices, func(other string) bool { return other == text })
	r.state.Notices = slices.DeleteFunc(r.state.Notices, func(n control.SyncNotice) bool { return n.Text == text })
}
