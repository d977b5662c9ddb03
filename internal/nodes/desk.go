package nodes

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"orkas/internal/home"
	"orkas/internal/hub"
)

// Desk is one turn's connection to the hub, which its relays share.
type Desk struct {
	roster Roster

	// mu is held, shared, by each relay that is at work, so that its last word is sent before the connection closes.
	mu sync.RWMutex
	// dialled is closed once conn and keys are set, or else err.
	dialled chan struct{}
	conn    *nats.Conn
	keys    map[string]key
	err     error
}

// NewDesk returns one that is of no use until it is Run.
func NewDesk(r Roster) *Desk { return &Desk{roster: r, dialled: make(chan struct{})} }

// Run connects, and stays connected until ctx ends.
func (d *Desk) Run(ctx context.Context, dir home.Home) {
	d.err = d.connect(ctx, dir)
	if close(d.dialled); d.err != nil {
		return
	}
	defer d.conn.Close()
	_, _ = d.roster.survey(ctx, dir, d.conn, d.keys) // the next turn does without fresh descriptions
	<-ctx.Done()
	d.mu.Lock()
	defer d.mu.Unlock()
	_ = d.conn.FlushTimeout(time.Second) // a node that misses it runs out of patience
}

func (d *Desk) connect(ctx context.Context, dir home.Home) error {
	c, err := vault(dir).Load()
	if err != nil {
		return err
	} else if len(c.Address.Servers) == 0 {
		return errNoHub
	}
	for d.keys = c.Keys; ; {
		if d.conn, err = hub.Dial(c.Address); !errors.Is(err, hub.ErrUnreachable) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Second):
		}
	}
}

// keyOf returns the key of a node that is trusted to offer an agent.
func (d *Desk) keyOf(r route) (key, bool) {
	k, known := d.keys[r.node]
	return k, known && slices.Contains(d.roster.Nodes[r.node], r.agent)
}
