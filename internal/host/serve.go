package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"

	"orkas/internal/home"
)

// electionTimeout is how long a host that neither serves nor exits may keep its lock.
const electionTimeout = 30 * time.Second

// ErrAlreadyServed means that another host owns the home.
var ErrAlreadyServed = errors.New("a host is already running for this home: `orkas host stop` ends it")

// Serve stands for election as a home's host and, if it wins, runs until it is stopped.
func Serve(ctx context.Context, options Options, ready func()) error {
	if err := options.Home.Create(); err != nil {
		return err
	}
	lock, err := elect(ctx, options.Home)
	if err != nil {
		return err
	}
	defer lock.Close()
	_ = os.WriteFile(lock.Path(), fmt.Append(nil, os.Getpid()), 0o600) // only for error messages
	// Pebble works by path. From inside its folder, it cannot reach into another
	// host's journal if the home is deleted and made anew.
	if err := errors.Join(options.Home.Furnish(), os.Chdir(options.Home.Journal())); err != nil {
		return fmt.Errorf("set up %s: %w", options.Home, err)
	}
	h, err := start(options, vfs.Default, ".")
	if err != nil {
		return err
	}
	ready()
	return h.wait(ctx)
}

// elect takes the host lock, waiting out a host that is starting or leaving.
func elect(ctx context.Context, dir home.Home) (*flock.Flock, error) {
	lock := flock.New(dir.HostLock(), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	for deadline := time.Now().Add(electionTimeout); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if won, err := lock.TryLock(); won || err != nil {
			return lock, err
		}
		if conn, err := dir.Dial(); err == nil {
			_ = conn.Close()
			return nil, ErrAlreadyServed
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return nil, dir.Unresponsive()
}
