package worker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/external"
	"orkas/internal/seat"
	"orkas/providers"
)

// maxReplyBytes of what an agent writes between two calls are kept, and as much of its reasoning.
const maxReplyBytes = 4 << 20

// minutes journals what an external agent does, in order. It is an external.Listener.
type minutes struct {
	member *External
	seat   *seat.Seat
	// seated ends with the incarnation. It and bridge are set before the program starts.
	seated context.Context
	bridge *external.Bridge

	mu            sync.Mutex
	live          *agent.Live
	text, thought strings.Builder
	// calls are the agent's own without a result, by its ids for them.
	calls map[string]*ownCall
	// lastFailure describes the latest of those, if it failed. Some agents end there without a word.
	lastFailure string
	// relayed counts the calls through the bridge without a result. None is taken once closed is set.
	relayed sync.WaitGroup
	closed  bool
}

func newMinutes(x *External, s *seat.Seat) *minutes {
	return &minutes{member: x, seat: s, live: agent.NewLive(s), calls: map[string]*ownCall{}}
}

// Wrote implements external.Listener.
func (m *minutes) Wrote(delta providers.Delta) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.text.Len() == 0 {
		delta.Text = strings.TrimLeft(delta.Text, "\n")
	}
	delta.Text, delta.Reasoning = fitting(delta.Text, m.text.Len()), fitting(delta.Reasoning, m.thought.Len())
	if !m.closed {
		m.text.WriteString(delta.Text)
		m.thought.WriteString(delta.Reasoning)
		m.live.Add(delta)
	}
}

// fitting returns what there is room for of more, with a note if that is the last.
func fitting(more string, kept int) string {
	switch room := maxReplyBytes - kept; {
	case room < 0:
		return ""
	case len(more) > room:
		return fmt.Sprintf("%s [cut at %d MiB]", events.Clip(more, room), maxReplyBytes>>20)
	}
	return more
}

// take returns the reply so far, and begins another.
func (m *minutes) take() (reply events.Data) {
	m.live.Close()
	reply.Text = m.bridge.Withhold(strings.TrimSpace(m.text.String()))
	if thought := strings.TrimSpace(m.thought.String()); thought != "" {
		reply.Reasoning = &events.Reasoning{Text: m.bridge.Withhold(thought)}
	}
	m.text, m.thought, m.live = strings.Builder{}, strings.Builder{}, agent.NewLive(m.seat)
	return reply
}

// relay hands a call from the bridge to the task's tool runner, and returns its result.
func (m *minutes) relay(tool, arguments string) (events.Data, error) {
	call := events.Call{ID: events.NewID(), Tool: tool, Arguments: m.bridge.Withhold(arguments)}
	m.mu.Lock()
	if m.closed {
		m.mu.Unlock()
		return events.Data{}, context.Canceled
	}
	m.relayed.Add(1)
	defer m.relayed.Done()
	result := m.expect(resultOf(call.ID))
	m.start(m.take(), call, events.Data{Writes: !m.member.brief.Tools.Find(tool).ReadOnly})
	m.mu.Unlock()
	e, err := m.await(result)
	return e.Data, err
}

// pause journals what a prompt has left, before the next.
func (m *minutes) pause() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.abandon()
	m.keep(m.take())
}

// keep journals a reply that makes no call and does not end the run.
func (m *minutes) keep(reply events.Data) {
	if reply.Text != "" || reply.Reasoning != nil {
		reply.External = true
		m.commit(events.Event{ID: events.NewID(), Kind: events.ModelReply, Data: reply})
	}
}

func (m *minutes) abandon() {
	for _, id := range slices.Sorted(maps.Keys(m.calls)) {
		m.end(id, "interrupted, outcome unknown: the agent did not say how it ended", true)
	}
}

// finish returns the last reply, once every call has its result.
func (m *minutes) finish(failed bool) events.Data {
	m.mu.Lock()
	m.closed = true
	m.abandon()
	reply := m.take()
	m.mu.Unlock()
	if !failed { // else the floor ends them, with the task
		m.relayed.Wait()
	}
	return reply
}
