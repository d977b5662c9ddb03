package providers

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"
)

// dialect is what sets one wire format apart from the others.
type dialect interface {
	// begin writes the fields that come before the messages.
	begin(h *history, tools []ToolSpec)
	// put writes one repaired message.
	put(h *history, t turn)
	// end returns all that was written, closed and with its cache markers.
	end(h *history) [][]byte
	// open sends the request, with an output limit unless that is 0.
	open(ctx context.Context, x *exchange, limit outputLimit) (eventStream, error)
	// read adds one event's data to the reply.
	read(a *assembly, data []byte) error
}

// eventStream gives the data of each event, and io.EOF only after [DONE].
type eventStream interface {
	RecvRaw() ([]byte, error)
	io.Closer
}

type wire struct {
	silence time.Duration
	// mu guards history, since an abandoned call may overlap the next.
	mu sync.Mutex
	history
}

// NewWire returns the model at endpoint. It speaks Chat Completions unless the endpoint names another format.
func NewWire(endpoint Endpoint) Wire {
	endpoint.Format = cmp.Or(endpoint.Format, Chat)
	if endpoint.Facts == nil {
		endpoint.Facts = func() Facts { return Facts{} }
	}
	w := &wire{silence: silenceLimit, history: history{endpoint: endpoint, origin: endpoint.origin(), habits: habitsOf(&endpoint)}}
	switch endpoint.Format {
	case Responses:
		w.dialect = responsesDialect{}
	case Anthropic:
		w.dialect = anthropicDialect{}
	default:
		w.dialect = chatDialect{}
	}
	return w
}

// origin names the one place that can read this endpoint's reasoning.
func (e *Endpoint) origin() string {
	place := ""
	if u, err := url.Parse(e.BaseURL); err == nil {
		place = u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimRight(u.Path, "/")
	}
	return string(e.Format) + " " + place + " " + e.Model
}

// Stream implements Wire. A request that the server refuses for something
// that can be left out or put another way is sent again, once for each such thing.
func (w *wire) Stream(ctx context.Context, key string, request Request, onDelta func(Delta)) (Reply, error) {
	var tried remedies
	for {
		a := &assembly{onDelta: onDelta}
		reply, err := w.attempt(ctx, key, request, a)
		if ctx.Err() != nil {
			return Reply{Usage: a.usage}, ctx.Err()
		} else if err == nil {
			return reply, nil
		}
		if refusal, ok := errors.AsType[*failure](err); !ok || a.spoke || !w.remedy(refusal, request, &tried) {
			return Reply{Usage: a.usage}, w.endpoint.explain(err, key)
		}
	}
}

func (w *wire) attempt(ctx context.Context, key string, request Request, a *assembly) (Reply, error) {
	w.mu.Lock()
	fields, err := w.encode(request)
	limit := w.outputLimit(request)
	a.memo = memo{Restart: w.restarting, Prefix: w.prefix()}
	w.mu.Unlock()
	if err != nil {
		return Reply{}, err
	}

	x := &exchange{endpoint: &w.endpoint, key: key, silence: w.silence, fields: fields}
	stream, err := w.dialect.open(ctx, x, limit)
	if err != nil {
		return Reply{}, err
	}
	defer stream.Close()

	for started := false; !a.ended; started = true {
		data, err := stream.RecvRaw()
		// Some servers send their last event without a finish reason, and others the reverse.
		if errors.Is(err, io.EOF) && w.endpoint.Format == Chat || err != nil && a.finish != "" {
			break
		} else if errors.Is(err, errStreamCut) && !started {
			return Reply{}, x.body.instead()
		} else if errors.Is(err, io.EOF) {
			return Reply{}, errStreamCut
		} else if err != nil {
			return Reply{}, err
		}
		if len(bytes.TrimSpace(data)) == 0 {
			continue
		}
		if err := cmp.Or(w.dialect.read(a, data), a.excess()); err != nil {
			return Reply{}, err
		}
	}
	// llama.cpp calls a response completed even at its limit.
	if a.finish == "" && limit.tokens > 0 && a.usage != nil && a.usage.OutputTokens == limit.tokens {
		a.finish = "length"
	}
	return a.result(w.origin)
}
