package providers

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	// drainTime is how long a finished response may take to end, so that its connection is reused.
	drainTime = time.Second
	// silenceLimit ends a request on which the provider sends nothing at all, not even a keep-alive.
	silenceLimit = 15 * time.Minute
)

var (
	errStreamCut = errors.New("the stream ended before the reply did")
	errSilence   = errors.New("the provider sent nothing for " + silenceLimit.String())
)

type proxyKey struct{}

// httpClient takes its proxy from each request, because that comes from the
// terminal that asked for the turn and not from the host's own environment.
var httpClient = &http.Client{Transport: &http.Transport{
	Proxy: func(r *http.Request) (*url.URL, error) {
		return r.Context().Value(proxyKey{}).(*url.URL), nil
	},
	DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
	ForceAttemptHTTP2:   true,
	TLSHandshakeTimeout: 30 * time.Second,
	MaxIdleConnsPerHost: 64,
	IdleConnTimeout:     90 * time.Second,
	ReadBufferSize:      32 << 10,
}}

// exchange is the HTTP side of one go-openai call. It puts the already encoded
// messages into the request, and mends how the library reads the response.
type exchange struct {
	messages []byte
	proxy    *url.URL
}

// Do implements openai.HTTPDoer.
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	frame, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	before, after, _ := bytes.Cut(frame, []byte(`"messages":null`))
	parts := [][]byte{before, []byte(`"messages":[`), x.messages, []byte("]"), after}
	request.ContentLength = 0
	for _, part := range parts {
		request.ContentLength += int64(len(part))
	}
	request.GetBody = func() (io.ReadCloser, error) {
		body := append(net.Buffers(nil), parts...)
		return io.NopCloser(&body), nil
	}
	request.Body, _ = request.GetBody()

	// The caller's context stops the request only until the body is closed.
	ctx, abort := context.WithCancelCause(context.WithValue(context.Background(), proxyKey{}, x.proxy))
	body := &streamBody{
		abort:   abort,
		release: context.AfterFunc(request.Context(), func() { abort(nil) }),
		silence: time.AfterFunc(silenceLimit, func() { abort(errSilence) }),
	}
	response, err := httpClient.Do(request.WithContext(ctx))
	if err != nil {
		body.release()
		body.silence.Stop()
		abort(nil)
		return nil, err
	}
	body.source, response.Body = response.Body, body
	if response.StatusCode < http.StatusBadRequest {
		body.lines = bufio.NewScanner(body.source)
		body.lines.Buffer(nil, 2*maxReplyBytes)
	}
	return response, nil
}

// streamBody leaves out the lines that go-openai would pile up as the start of
// an error, and ends in errStreamCut so that io.EOF can only mean [DONE].
type streamBody struct {
	source io.ReadCloser
	// lines is nil for an error response, which is passed on as it is.
	lines   *bufio.Scanner
	pending bytes.Buffer
	abort   context.CancelCauseFunc
	release func() bool
	silence *time.Timer
}

func (b *streamBody) Read(p []byte) (int, error) {
	if b.lines == nil {
		return b.source.Read(p)
	}
	for b.pending.Len() == 0 {
		if !b.lines.Scan() {
			if err := b.lines.Err(); !errors.Is(err, io.ErrUnexpectedEOF) {
				return 0, cmp.Or(err, errStreamCut)
			}
			return 0, errStreamCut
		}
		b.silence.Reset(silenceLimit)
		line := b.lines.Bytes()
		field, _, _ := bytes.Cut(line, []byte(":"))
		switch string(field) {
		case "", "event", "id", "retry":
			continue
		case "data":
			// The library intercepts a chunk that starts just so, and drops it unless it has OpenAI's shape.
			line = bytes.Replace(line, []byte(`{"error":`), []byte(`{ "error":`), 1)
		}
		b.pending.Write(line)
		b.pending.WriteByte('\n')
	}
	return b.pending.Read(p)
}

func (b *streamBody) Close() error {
	b.release()
	b.silence.Reset(drainTime)
	go func() {
		_, _ = io.Copy(io.Discard, b.source)
		_ = b.source.Close()
		b.silence.Stop()
		b.abort(nil)
	}()
	return nil
}
