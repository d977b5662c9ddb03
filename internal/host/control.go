package host

import (
	"errors"
	"fmt"
	"time"

	"github.com/goccy/go-json"
	"github.com/nats-io/nats.go"

	"orkas/actors/floor"
	"orkas/events"
	"orkas/internal/control"
)

var errNotNow = errors.New("ask again")

func (h *Host) serveControl() error {
	return errors.Join(
		serve(h, control.Hello, h.hello),
		serve(h, control.Shutdown, h.shutdown),
		serve(h, control.Open, h.open),
		serve(h, control.Find, h.find),
		serve(h, control.List, h.list),
		serve(h, control.Describe, h.describe),
		serve(h, control.Heads, h.heads),
		serve(h, control.Read, h.read),
		serve(h, control.Blob, h.blob),
	)
}

// serve answers a call, each request in a goroutine of its own.
func serve[Request, Answer any](h *Host, call control.Call[Request, Answer], handle func(Request) (Answer, error)) error {
	answer := func(data []byte) (_ []byte, err error) {
		h.calls.RLock()
		defer h.calls.RUnlock()
		defer func() {
			if reason := recover(); reason != nil {
				err = fmt.Errorf("a fault in Orkas ended the %s call: %v", call, reason)
			}
		}()
		if h.leaving.Err() != nil {
			return nil, errNotNow
		}
		var request Request
		if err := json.Unmarshal(data, &request); err != nil {
			return nil, errors.New("the request is not valid JSON")
		}
		result, err := handle(request)
		if err != nil {
			return nil, err
		}
		return call.Encode(result)
	}
	_, err := h.bus.Conn.Subscribe(call.Subject(), func(msg *nats.Msg) {
		go func() {
			data, err := answer(msg.Data)
			reply := &nats.Msg{Data: data}
			if errors.Is(err, errNotNow) {
				reply.Header = nats.Header{control.OutcomeHeader: {control.Retry}}
			} else if err != nil {
				reply.Header, reply.Data = nats.Header{control.OutcomeHeader: {control.Failed}}, []byte(err.Error())
			}
			_ = msg.RespondMsg(reply) // the client may have gone
		}()
	})
	return err
}

func (h *Host) hello(control.Nothing) (control.HostInfo, error) {
	info := h.info
	info.Conversations = h.rooms.count()
	return info, nil
}

func (h *Host) shutdown(control.Nothing) (control.Nothing, error) {
	h.leave()
	return control.Nothing{}, nil
}

// open makes sure that a conversation has a floor. One that has none gets a
// room with the settings of this request.
func (h *Host) open(request control.Opening) (opened control.Opened, err error) {
	if !events.ValidID(request.Conversation) {
		return opened, fmt.Errorf("%q is not the id of a conversation", request.Conversation)
	}
	if err := h.journal.Writable(); err != nil {
		if h.journal.Failure() == nil && h.journal.HasRoom() {
			h.leave() // space has been freed, so the next host can write
			return opened, errNotNow
		}
		return opened, err
	}
	if s := h.rooms.get(request.Conversation); s != nil {
		if request.Message && request.Terminal != nil {
			opened.Warnings = s.differences(request.Terminal)
		}
		return opened, nil
	}
	if request.Message && time.Since(h.info.Started) < h.Reunion {
		if cards, _ := h.journal.Matching(request.Conversation, 1); len(cards) > 0 && cards[0].Unfinished {
			return opened, errNotNow
		}
	}
	s := &sitting{
		terms:  floor.Terms{Conversation: request.Conversation, Device: h.journal.Device(), Ticket: request.Ticket},
		opened: make(chan error, 1),
	}
	if request.Terminal != nil {
		if opened.Warnings, err = s.furnish(h.leaving, h.Home, request.Terminal); err != nil {
			return opened, err
		}
	}
	h.system.Root.Send(h.root, s)
	select {
	case err := <-s.opened:
		return opened, err
	case <-h.leaving.Done():
		return opened, errNotNow
	}
}
