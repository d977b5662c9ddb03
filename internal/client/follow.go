package client

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"orkas/events"
	"orkas/internal/bus"
	"orkas/internal/control"
)

const (
	// backlog is how many messages wait for a slow reader before it falls back on the journal.
	backlog = 1024
	// allHeartbeat is slower than one conversation's, since it asks after them all.
	allHeartbeat = 5 * bus.Heartbeat
)

// Watcher receives what Follow sees. An error from any of its functions ends Follow.
type Watcher struct {
	// Event gets each committed event once, in order and still sealed. raw is only valid during the call.
	Event func(e *events.Event, raw []byte) error
	// Live, if set, gets those of the events that are not journaled that happen to arrive.
	Live func(e *events.Event, raw []byte) error
	// CaughtUp, if set, is called after each check against the journal: at the
	// start, at each heartbeat and after the host was replaced.
	CaughtUp func() error
	// Rewound, if set, is told that sync has replaced a conversation's later events. Event then gets the new ones.
	Rewound func(conversation string)
}

// Follow watches a conversation, or events.All of them, from the event past
// after(id) on, until ctx ends. It outlives the host.
func (c *Client) Follow(ctx context.Context, conversation string, after func(id string) uint64, watcher Watcher) error {
	f := &follower{client: c, conversation: conversation, after: after, watcher: watcher, cursors: map[string]*bus.Cursor{}}
	for {
		inbox := make(chan *nats.Msg, backlog)
		var current *link
		var subscriptions []*nats.Subscription
		err := c.persist(ctx, func(l *link) (err error) {
			current = l
			subscriptions, err = f.subscribe(l, inbox)
			return err
		})
		if err == nil {
			err = f.listen(ctx, current, inbox)
		}
		for _, subscription := range subscriptions {
			_ = subscription.Unsubscribe() // fails only if the link is gone
		}
		if err != nil {
			return err
		}
	}
}

type follower struct {
	client       *Client
	conversation string
	after        func(id string) uint64
	watcher      Watcher
	cursors      map[string]*bus.Cursor
}

func (f *follower) subscribe(l *link, inbox chan *nats.Msg) ([]*nats.Subscription, error) {
	committed, err := l.ChanSubscribe(events.EventSubject(f.conversation), inbox)
	if err != nil || f.watcher.Live == nil {
		return []*nats.Subscription{committed}, err
	}
	live, liveErr := l.ChanSubscribe(events.LiveSubject(f.conversation), inbox)
	return []*nats.Subscription{committed, live}, errors.Join(err, liveErr)
}

// listen returns nil when the link is lost.
func (f *follower) listen(ctx context.Context, l *link, inbox chan *nats.Msg) error {
	period := bus.Heartbeat
	if f.conversation == events.All {
		period = allHeartbeat
	}
	heartbeat := time.NewTicker(period)
	defer heartbeat.Stop()
	err := f.catchUp(ctx)
	for err == nil {
		// What has arrived comes first: it may be the host's last word.
		if len(inbox) > 0 && ctx.Err() == nil {
			err = f.receive(ctx, <-inbox)
			continue
		}
		select {
		case msg := <-inbox:
			err = f.receive(ctx, msg)
		case <-heartbeat.C:
			err = f.catchUp(ctx)
		case <-l.lost:
			if len(inbox) == 0 {
				return nil
			}
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (f *follower) receive(ctx context.Context, msg *nats.Msg) error {
	e, err := events.Decode(msg.Data)
	if err != nil {
		return err
	}
	if msg.Subject == events.LiveSubject(e.Conversation) {
		return f.watcher.Live(e, msg.Data)
	}
	cursor := f.cursor(ctx, e.Conversation)
	if msg.Header.Get(events.RewoundHeader) != "" {
		if cursor.Seq = min(cursor.Seq, e.Seq-1); f.watcher.Rewound != nil {
			f.watcher.Rewound(e.Conversation)
		}
	}
	return cursor.Offer(e, msg.Data)
}

func (f *follower) catchUp(ctx context.Context) error {
	var behind []string
	if f.conversation != events.All {
		behind = append(behind, f.conversation)
	} else {
		heads, err := f.client.Heads(ctx, control.Query{})
		if err != nil {
			return err
		}
		for id, head := range heads {
			if head > f.cursor(ctx, id).Seq {
				behind = append(behind, id)
			}
		}
	}
	for _, id := range behind {
		if err := f.cursor(ctx, id).CatchUp(); err != nil {
			return err
		}
	}
	if f.watcher.CaughtUp == nil {
		return nil
	}
	return f.watcher.CaughtUp()
}

func (f *follower) cursor(ctx context.Context, id string) *bus.Cursor {
	if f.cursors[id] == nil {
		f.cursors[id] = &bus.Cursor{Conversation: id, Seq: f.after(id), Read: f.client.Journal(ctx), Deliver: f.watcher.Event}
	}
	return f.cursors[id]
}
