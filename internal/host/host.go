// Package host wires the journal, the bus and the actors into the one process that owns a home.
package host

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/cockroachdb/pebble/v2/vfs"
	cmap "github.com/orcaman/concurrent-map"
	"github.com/rs/zerolog"

	"orkas/internal/bus"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/internal/nodes"
	"orkas/internal/undo"
	"orkas/internal/version"
	"orkas/journal"
	"orkas/providers"
	"orkas/sandbox"
)

const (
	// IdleTimeout is how long a background host stays without a client, a turn or a background command.
	IdleTimeout = 10 * time.Minute
	// closeTimeout bounds the wait for actors, which a failed disk may have stuck.
	closeTimeout = 3 * time.Second
)

// Options configure a host.
type Options struct {
	Home home.Home
	Log  zerolog.Logger
	// IdleTimeout is 0 for a host in the foreground, which stays until it is stopped.
	IdleTimeout time.Duration
	// Reunion is how long after its start the host keeps interrupted turns for
	// the clients that were waiting on them, before a new message may end one.
	Reunion time.Duration
	// Node is set for a host that also works for another machine.
	Node *nodes.Node
	// Middleware wraps how each actor of a conversation receives its messages.
	Middleware []actor.ReceiverMiddleware
}

// Host serves one home.
type Host struct {
	Options
	info      control.HostInfo
	journal   *journal.Journal
	bus       *bus.Server
	system    *actor.ActorSystem
	root      *actor.PID
	rooms     roomTable
	cooldowns providers.Cooldowns
	shells    *sandbox.Shells
	undo      *undo.Store
	features  []feature
	listener  net.Listener
	// socket is the file that listener made.
	socket os.FileInfo

	// worked is set when a room closes, and cleared once its memory has been given back.
	worked atomic.Bool
	// leaving ends when the host is to shut down.
	leaving context.Context
	leave   context.CancelFunc
	// calls is held, shared, by each control call that may use the journal.
	calls sync.RWMutex
	// removing keeps a room from opening while a conversation is added or deleted whole.
	removing sync.RWMutex
}

// start opens the journal in dir and serves the home's socket. The caller holds the host lock, and must call wait.
func start(options Options, fs vfs.FS, dir string) (_ *Host, err error) {
	h := &Host{Options: options, info: control.HostInfo{
		PID: os.Getpid(), Version: version.Number, Build: version.Build(), Protocol: control.Protocol,
		Home: string(options.Home), Started: time.Now(), Foreground: options.IdleTimeout == 0,
	}}
	h.leaving, h.leave = context.WithCancel(context.Background())

	// Opening the journal is mostly waiting for syncs, so the bus starts meanwhile.
	opened := make(chan error, 1)
	go func() {
		var err error
		h.journal, err = journal.Open(fs, dir, h.Log)
		opened <- err
	}()
	h.shells, h.undo = sandbox.NewShells(h.Home.Scratch()), undo.Open(h.Home.Undo())
	err = errors.Join(h.startBus(), <-opened)
	if err == nil {
		if err := h.journal.Scrub(); err != nil { // a crash may have cut a deletion short
			h.Log.Warn().Err(err).Msg("deleted conversations are still in the journal's files")
		}
		h.startActors()
		h.features = h.allFeatures()
		err = errors.Join(h.serveControl(), h.startFeatures())
	}
	if err == nil {
		h.listener, err = h.Home.Listen()
	}
	if err != nil {
		return nil, errors.Join(err, h.release())
	}
	h.socket, _ = os.Stat(h.Home.Socket())
	go h.bus.Serve(h.listener)
	h.Log.Info().Int("pid", h.info.PID).Str("version", version.Number).Msg("host started")
	return h, nil
}

func (h *Host) startBus() error {
	client, clientErr := h.Home.Password(bus.ClientUser)
	observer, observerErr := h.Home.Password(bus.ObserverUser)
	err := errors.Join(clientErr, observerErr)
	if err == nil {
		h.bus, err = bus.Start(bus.Passwords{Client: client, Observer: observer}, h.Log)
	}
	return err
}

// protoactor's registry is 1,024 of these maps, and with 32 shards each it would take 2.6 MB at every start.
func init() { cmap.SHARD_COUNT = 1 }

func (h *Host) startActors() {
	h.system = actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		// Below Warn, protoactor logs dead letters with their content.
		return slog.New(zerolog.NewSlogHandler(h.Log.Level(zerolog.WarnLevel)))
	}))
	h.root = h.system.Root.Spawn(actor.PropsFromFunc(h.supervise, actor.WithSupervisor(restarts(h.Log))))
}

// wait serves until ctx ends, a client asks the host to stop, the journal fails
// or the host has been idle, and then shuts it down. Turns that are under way
// are left interrupted.
func (h *Host) wait(ctx context.Context) error {
	go h.leaveWhenUnneeded()
	select {
	case <-ctx.Done():
	case <-h.leaving.Done():
	case <-h.journal.Failed():
	}
	h.leave()
	if _ = h.listener.Close(); h.reachable() {
		_ = os.Remove(h.Home.Socket())
	}

	h.system.Root.Send(h.root, suspend{})
	for deadline := time.Now().Add(closeTimeout); h.rooms.count() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	err := h.release()
	h.Log.Info().Err(err).Msg("host stopped")
	return err
}

// release closes whatever was opened. The bus goes last, so that a client
// which sees its connection end knows that the journal is at rest.
func (h *Host) release() (err error) {
	h.leave()
	if h.system != nil {
		h.system.Root.Stop(h.root)
		h.system.Shutdown()
	}
	h.shells.Close()
	h.stopFeatures()
	if h.journal != nil {
		if err = h.journal.Failure(); err == nil && h.rooms.count() == 0 {
			h.calls.Lock()
			err = h.journal.Close()
			h.calls.Unlock()
		}
	}
	if h.bus != nil {
		h.bus.Close()
	}
	return err
}
