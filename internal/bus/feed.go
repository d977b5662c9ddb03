package bus

import (
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/journal"
	"orkas/projections"
)

// Feed is the one subscription to a conversation's events that its actors
// share, so that each event is decoded once however large the team is. The
// events that it hands out are unsealed, and must not be changed.
type Feed struct {
	subscription *nats.Subscription
	heartbeat    *time.Timer

	mu     sync.Mutex
	cursor Cursor
	// past leaves out the tool traffic of tasks that have reported to the commander, which no actor needs again.
	past []*events.Event
	// traffic counts each task's events of that sort in past, and dead those of the spent tasks, which the next sweep drops.
	traffic   map[int]int
	spent     map[int]bool
	dead      int
	listeners map[*listener]bool
	closed    bool
}

type listener struct {
	wants   func(*events.Event) bool
	deliver func(*events.Event)
}

// OpenFeed reads a conversation from the journal and follows it on the bus.
// locate says where an attachment is on this device.
func OpenFeed(conn *nats.Conn, store *journal.Journal, conversation string, locate func(conversation, path string) string, log zerolog.Logger) (*Feed, error) {
	unseal := func(e *events.Event) error {
		err := e.Unseal(store.Blob)
		for i, path := range e.Data.Attachments {
			e.Data.Attachments[i] = locate(conversation, path)
		}
		return err
	}
	f := &Feed{listeners: map[*listener]bool{}, traffic: map[int]int{}, spent: map[int]bool{}}
	f.cursor = Cursor{Conversation: conversation, Read: store.Scan, Deliver: func(e *events.Event, _ []byte) error {
		f.remember(e)
		return nil
	}}
	err := f.cursor.CatchUp()
	f.sweep()
	for i := 0; err == nil && i < len(f.past); i++ {
		err = unseal(f.past[i])
	}
	if err != nil {
		return nil, err
	}
	f.cursor.Deliver = func(e *events.Event, _ []byte) error {
		if err := unseal(e); err != nil {
			return err
		}
		f.remember(e)
		f.fanOut(e)
		return nil
	}
	advance := func(step func() error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.closed {
			return
		}
		if err := step(); err != nil {
			log.Error().Err(err).Msg("follow the conversation")
		}
		f.heartbeat.Reset(Heartbeat)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	f.subscription, err = conn.Subscribe(events.EventSubject(conversation), func(msg *nats.Msg) {
		advance(func() error {
			e, err := events.Decode(msg.Data)
			if err != nil {
				return err
			}
			return f.cursor.Offer(e, msg.Data)
		})
	})
	if err != nil {
		return nil, err
	}
	f.heartbeat = time.AfterFunc(Heartbeat, func() { advance(f.cursor.CatchUp) })
	return f, nil
}

func (f *Feed) remember(e *events.Event) {
	if f.past = append(f.past, e); e.Kind.ToolTraffic() {
		f.traffic[e.Task]++
	} else if projections.IsReport(e) && e.Recipient() == events.Commander {
		f.spent[e.Task], f.dead = true, f.dead+f.traffic[e.Task]
		delete(f.traffic, e.Task)
	}
	// Waiting for a fair share keeps the sweeps' cost in proportion to the conversation.
	if f.dead > len(f.past)/4 {
		f.sweep()
	}
}

func (f *Feed) sweep() {
	f.past, f.dead = slices.DeleteFunc(f.past, func(e *events.Event) bool { return f.spent[e.Task] && e.Kind.ToolTraffic() }), 0
	clear(f.spent)
}

func (f *Feed) fanOut(e *events.Event) {
	for l := range f.listeners {
		if l.wants(e) {
			l.deliver(e)
		}
	}
}

// Head is the last event that the feed has.
func (f *Feed) Head() uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cursor.Seq
}

// Listen returns the wanted events so far, and passes later ones to deliver,
// which must not block, until stop is called.
func (f *Feed) Listen(wants func(*events.Event) bool, deliver func(*events.Event)) (past []*events.Event, stop func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range f.past {
		if wants(e) {
			past = append(past, e)
		}
	}
	l := &listener{wants, deliver}
	f.listeners[l] = true
	return past, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.listeners, l)
	}
}

// Close ends the subscription. The feed does not touch the journal afterwards.
func (f *Feed) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	f.heartbeat.Stop()
	_ = f.subscription.Unsubscribe() // fails only if the bus has closed already
}
