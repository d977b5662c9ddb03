package seat

import (
	"fmt"
	"time"

	"github.com/goccy/go-json"

	"orkas/events"
)

const (
	resendAfter = 500 * time.Millisecond
	// maxResends is where an actor gives up, and leaves it to its supervisor.
	maxResends = 240
)

// outbox holds proposals until their events come back on the feed.
type outbox struct {
	// pending has an entry for each draft on its way. Only the first draft of a
	// proposal holds the payload: if the rest do not follow it, Act drafts them anew.
	pending map[string]*proposal
	timer   *time.Timer
}

type proposal struct {
	payload []byte
	// ticks is how many times the resend timer has found it still pending.
	ticks int
}

func (o *outbox) close() {
	if o.timer != nil {
		o.timer.Stop()
	}
}

// Proposed reports whether the draft with this id is on its way to the floor.
func (s *Seat) Proposed(id string) bool { return s.outbox.pending[id] != nil }

// Withdraw stops sending a draft that is no longer called for.
func (s *Seat) Withdraw(id string) { delete(s.outbox.pending, id) }

// Propose sends drafts to the floor, to be committed together, unless the first
// is on its way already. A draft's id must follow from the events that led to
// it, so that another incarnation would choose the same.
func (s *Seat) Propose(drafts ...events.Event) {
	if s.Proposed(drafts[0].ID) {
		return
	}
	if s.outbox.pending == nil {
		s.outbox.pending = map[string]*proposal{}
	}
	for _, draft := range drafts {
		s.outbox.pending[draft.ID] = &proposal{}
	}
	s.outbox.pending[drafts[0].ID].payload = s.Offer(drafts...)
	s.armResend()
}

// Offer sends drafts once, and so suits those that the floor may have no use for by then. It returns what it sent.
func (s *Seat) Offer(drafts ...events.Event) (payload []byte) {
	for i := range drafts {
		drafts[i].Turn = s.Turn
		if s.Task != 0 {
			drafts[i].Task = s.Task
		}
	}
	payload, err := json.MarshalWithOption(events.Proposal{Drafts: drafts}, json.DisableHTMLEscape())
	if err != nil {
		panic(err)
	}
	s.publish(payload)
	return payload
}

// Announce publishes an event of a kind that is not journaled. It is safe to call from any goroutine.
func (s *Seat) Announce(kind events.Kind, text string) {
	raw, err := events.Encode(&events.Event{
		Version: events.Version, Conversation: s.chat.Conversation, Time: events.Now(), Kind: kind,
		From: s.Name, To: []string{}, Turn: s.Turn, Task: s.Task, Data: events.Data{Text: text},
	})
	if err == nil {
		_ = s.chat.Conn.Publish(events.LiveSubject(s.chat.Conversation), raw) // these may be lost
	}
}

func (s *Seat) publish(payload []byte) {
	_ = s.chat.Conn.Publish(events.SaySubject(s.chat.Conversation, s.Name), payload) // resent if lost
}

func (s *Seat) armResend() {
	if s.outbox.timer == nil && len(s.outbox.pending) > 0 {
		s.outbox.timer = time.AfterFunc(resendAfter, func() { s.send(continuation{s, s.resend}) })
	}
}

func (s *Seat) resend() {
	s.outbox.timer = nil
	for id, p := range s.outbox.pending {
		p.ticks++
		switch {
		case p.ticks == 1: // it may have been sent a moment ago
		case p.payload == nil:
			delete(s.outbox.pending, id)
		case p.ticks > maxResends:
			panic(fmt.Sprintf("the floor does not commit draft %s", id))
		default:
			s.publish(p.payload)
		}
	}
	s.armResend()
}
