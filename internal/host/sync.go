package host

import (
	"context"
	"errors"
	"sync"

	"github.com/nats-io/nats.go"

	"orkas/actors/floor"
	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/replica"
)

func (h *Host) syncFeature() feature {
	// obeying is set, with removing held, while a deletion is sync's own and so not one to pass on.
	var obeying bool
	obey := func(erase func(string) error) func(string) error {
		return func(id string) error {
			obeying = true
			defer func() { obeying = false }()
			return erase(id)
		}
	}
	r := replica.Open(replica.Keeper{
		Home: h.Home, Journal: h.journal, Still: &h.removing, Card: floor.Card,
		Busy:   func(id string) bool { return h.rooms.get(id) != nil },
		Delete: obey(h.erase), Forget: obey(h.eraseDerived), Purge: h.purge, Arrived: h.announce,
	})
	var watching sync.WaitGroup
	var once sync.Once
	watch := func() {
		if r.Paired() {
			once.Do(func() { watching.Go(func() { r.Watch(h.leaving) }) })
		}
	}
	return feature{
		start: func() error {
			watch()
			return errors.Join(
				serve(h, control.SyncState, func(control.Nothing) (control.SyncStatus, error) { return r.Status() }),
				serve(h, control.SyncInit, syncCall(h, r.Init, watch)),
				serve(h, control.SyncJoin, syncCall(h, r.Join, watch)),
				serve(h, control.SyncInvite, syncCall(h, r.Invite, watch)),
				serve(h, control.SyncRemove, syncCall(h, r.Remove, watch)),
				serve(h, control.SyncNow, syncCall(h, unasked(r.Sync), watch)),
				serve(h, control.SyncRefill, syncCall(h, unasked(r.Refill), watch)),
				serve(h, control.SyncLeave, syncCall(h, unasked(r.Leave), watch)),
			)
		},
		busy: r.Live,
		stop: func() {
			once.Do(func() {})
			watching.Wait()
			r.Close()
		},
		rested: func(string) { r.Nudge() },
		forget: func(id string) error {
			if obeying {
				return nil
			}
			return r.Bury(id)
		},
	}
}

// syncCall has a client ask the next host again for what this one's leaving cuts off.
func syncCall[Request, Answer any](h *Host, do func(context.Context, Request) (Answer, error), after func()) func(Request) (Answer, error) {
	return func(request Request) (Answer, error) {
		defer after()
		answer, err := do(h.leaving, request)
		if err != nil && h.leaving.Err() != nil {
			err = errNotNow
		}
		return answer, err
	}
}

// unasked fits a function to a call whose request is empty.
func unasked(do func(context.Context) (control.Synced, error)) func(context.Context, control.Nothing) (control.Synced, error) {
	return func(ctx context.Context, _ control.Nothing) (control.Synced, error) { return do(ctx) }
}

// announce publishes events that came by sync. No actor hears them, since their conversation has no room.
func (h *Host) announce(arrived []events.Sealed, rewound bool) {
	id := arrived[0].Event.Conversation
	for i, sealed := range arrived {
		message := &nats.Msg{Subject: events.EventSubject(id), Data: sealed.JSON}
		if rewound && i == 0 {
			message.Header = nats.Header{events.RewoundHeader: {"true"}}
		}
		_ = h.bus.Conn.PublishMsg(message) // readers fetch what is lost from the journal
	}
	h.rested(id)
}
