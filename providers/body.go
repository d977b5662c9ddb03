package providers

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"time"
)

// liveBody is a response that may take any time, so long as bytes keep coming.
type liveBody struct {
	source  io.ReadCloser
	ctx     context.Context
	abort   context.CancelCauseFunc
	release func() bool
	silence *time.Timer
	limit   time.Duration
}

func (b *liveBody) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	b.silence.Reset(b.limit)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.fault(errStreamCut.Message, err)
	}
	return n, err
}

func (b *liveBody) fault(what string, err error) *Error {
	if silent, ok := errors.AsType[*Error](context.Cause(b.ctx)); ok {
		return silent
	} else if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return &Error{Class: Network, Message: what + " (" + err.Error() + ")"}
}

func (b *liveBody) Close() error {
	b.release()
	b.silence.Reset(drainTime)
	go func() {
		_, _ = io.CopyN(io.Discard, b.source, maxFailureBytes)
		_ = b.source.Close()
		b.silence.Stop()
		b.abort(nil)
	}()
	return nil
}

// streamBody passes on only the data lines, since go-openai would pile up the
// others as the start of an error. It ends in errStreamCut, so that io.EOF can only mean [DONE].
type streamBody struct {
	io.Closer
	lines *bufio.Scanner
	// separator is what the library wants after each event.
	separator string
	pending   bytes.Buffer
	// stray has the lines that belong in no event stream.
	stray []byte
}

func (b *streamBody) Read(p []byte) (int, error) {
	for b.pending.Len() == 0 {
		if !b.lines.Scan() {
			if errors.Is(b.lines.Err(), bufio.ErrTooLong) {
				return 0, errExcess()
			}
			return 0, cmp.Or(b.lines.Err(), error(errStreamCut))
		}
		line := bytes.TrimPrefix(b.lines.Bytes(), []byte("\ufeff"))
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch string(field) {
		case "", "event", "id", "retry":
		case "data", "error":
			b.pending.WriteString("data:")
			// go-openai intercepts a chunk that starts just so, and drops it unless it has OpenAI's shape.
			if rest, ok := bytes.CutPrefix(bytes.TrimSpace(value), []byte(`{"error":`)); ok {
				b.pending.WriteString(`{ "error":`)
				value = rest
			} else if field[0] == 'e' { // older llama.cpp reports errors in a field of their own
				value = append(append([]byte(`{ "error":`), value...), '}')
			}
			b.pending.Write(value)
			b.pending.WriteString(b.separator)
		default:
			if b.stray = append(append(b.stray, line...), '\n'); len(b.stray) > maxFailureBytes {
				return 0, errStreamCut
			}
		}
	}
	return b.pending.Read(p)
}

// instead explains a response that ended without any event.
func (b *streamBody) instead() error {
	if len(b.stray) == 0 {
		return errStreamCut
	} else if isErrorBody(b.stray) {
		return newFailure(0, nil, b.stray)
	}
	return &Error{Class: Missing, Message: "the server's answer is no event stream, so check the provider's URL: " + withoutMarkup(string(b.stray))}
}
