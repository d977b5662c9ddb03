package worker

import (
	"context"

	"orkas/events"
	"orkas/internal/seat"
)

// inActor returns what read does in the actor, or nothing if ctx ends first.
func inActor[Value any](ctx context.Context, s *seat.Seat, read func() Value) (value Value) {
	got := make(chan Value, 1)
	s.Post(ctx, func() { got <- read() })
	select {
	case value = <-got:
	case <-ctx.Done():
	}
	return value
}

// expect returns where the event with this key will arrive.
func (m *minutes) expect(key string) chan *events.Event {
	waiter := make(chan *events.Event, 1)
	m.seat.Post(m.seated, func() { m.member.awaited[key] = waiter })
	return waiter
}

func (m *minutes) await(waiter chan *events.Event) (*events.Event, error) {
	select {
	case e := <-waiter:
		return e, nil
	case <-m.seated.Done():
		return &events.Event{}, m.seated.Err()
	}
}

// commit returns once a draft is in the journal, or the seat is given up. That keeps drafts in order, and the agent in step.
func (m *minutes) commit(drafts ...events.Event) {
	last := m.expect(drafts[len(drafts)-1].ID)
	m.seat.Post(m.seated, func() {
		for len(drafts) > 0 && m.member.committed[drafts[0].ID] { // by an earlier incarnation
			drafts = drafts[1:]
		}
		if len(drafts) == 0 {
			last <- nil
		} else {
			m.seat.Propose(drafts...)
		}
	})
	_, _ = m.await(last)
}

// start journals a reply that makes one call, and the start of that.
func (m *minutes) start(reply events.Data, call events.Call, started events.Data) {
	reply.External, reply.Calls = true, []events.Call{call}
	started.Call, started.Tool, started.Arguments = call.ID, call.Tool, call.Arguments
	m.commit(events.Event{ID: "reply." + call.ID, Kind: events.ModelReply, Data: reply}, events.Event{ID: "start." + call.ID, Kind: events.ToolCall, Data: started})
}

func (m *minutes) answer(result events.Data) {
	m.commit(events.Event{ID: "result." + result.Call, Kind: events.ToolResult, Data: result})
}
