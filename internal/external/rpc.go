package external

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"
)

// maxBacklog is small, since each unhandled notification may be as large as a message.
const maxBacklog = 2

// peer is a JSON-RPC connection that reads no faster than its notifications are handled.
type peer struct {
	*acp.Connection
	backlog chan struct{}
	output
}

// connect calls notified in order, and asked in a goroutine once the notifications before the request are handled.
func connect(l link, notified func(method string, params json.RawMessage), asked acp.MethodHandler) *peer {
	p := &peer{backlog: make(chan struct{}, maxBacklog), output: output{ended: make(chan struct{})}}
	paced, feed := io.Pipe()
	p.Connection = acp.NewConnection(func(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
		name, notification := strings.CutPrefix(method, notificationMark)
		if !notification {
			return asked(ctx, method, params)
		}
		notified(name, params)
		<-p.backlog
		return nil, nil
	}, heedless{l.stdin}, paced)
	p.SetLogger(slog.New(slog.DiscardHandler))
	go p.pump(l.stdout, feed)
	return p
}

// heedless hides that a write has failed. The agent has then gone, and the end of its output comes with the reason.
type heedless struct{ io.Writer }

func (h heedless) Write(message []byte) (int, error) {
	_, _ = h.Writer.Write(message)
	return len(message), nil
}

// notificationMark goes before a notification's method, since the SDK hands both kinds to one function.
const notificationMark = "notification "

func (p *peer) pump(stdout io.Reader, feed *io.PipeWriter) {
	defer feed.Close()
	defer close(p.ended)
	encoder := json.NewEncoder(feed)
	encoder.SetEscapeHTML(false)
	go func() { <-p.Done(); _ = feed.Close() }()
	p.lost = eachLine(stdout, func(line []byte) {
		var message struct {
			ID     json.RawMessage `json:"id,omitempty"`
			Method string          `json:"method"`
			Params json.RawMessage `json:"params,omitempty"`
		}
		switch {
		case json.Unmarshal(line, &message) != nil: // a banner or a log line
		case message.ID != nil || message.Method == "" || message.Method == "$/cancel_request":
			_, _ = feed.Write(append(slices.Clip(line), '\n'))
		default:
			select {
			case p.backlog <- struct{}{}:
				message.Method = notificationMark + message.Method
				_ = encoder.Encode(message)
			case <-p.Done():
			}
		}
	})
}

// request returns the agent's own words for a refusal.
func request[Answer, Params any](ctx context.Context, p *peer, method string, params Params) (Answer, error) {
	answer, err := acp.SendRequest[Answer](p.Connection, ctx, method, params)
	if err == nil {
		return answer, nil
	} else if ctx.Err() != nil {
		return answer, context.Cause(ctx)
	}
	select {
	case <-p.ended:
		return answer, p.lost
	default:
	}
	if refusal, ok := errors.AsType[*acp.RequestError](err); ok {
		err = errors.New(strings.TrimSuffix(refusal.Message+" "+encode(refusal.Data), " null"))
	}
	return answer, err
}
