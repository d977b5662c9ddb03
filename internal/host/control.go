package host

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/goccy/go-json"
	"github.com/nats-io/nats.go"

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
		serve(h, control.Changes, h.changes),
		serve(h, control.Patch, h.patch),
		serve(h, control.Revert, h.revert),
		serve(h, control.Jobs, h.jobs),
		serve(h, control.StopJob, h.stopJob),
		serve(h, control.Fork, h.fork),
		serve(h, control.Import, h.importFile),
		serve(h, control.Delete, h.remove),
		serve(h, control.Verify, h.verify),
		serve(h, control.Backup, h.backup),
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
	info.Conversations, info.HasJobs = h.rooms.count(), h.shells.Busy()
	info.Goroutines = runtime.NumGoroutine()
	return info, nil
}

func (h *Host) shutdown(control.Nothing) (control.Nothing, error) {
	h.leave()
	return control.Nothing{}, nil
}
