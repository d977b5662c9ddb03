package providers

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

const (
	// drainTime is how long a finished response may take to end, so that its connection is reused.
	drainTime = time.Second
	// silenceLimit ends a request on which the provider sends nothing at all, not even a keep-alive.
	silenceLimit = 15 * time.Minute
	// maxFailureBytes is how much is read of a response that is not the one asked for.
	maxFailureBytes = 64 << 10
)

var errStreamCut = &Error{Class: Network, Message: "the stream ended before the reply did"}

type proxyKey struct{}

// httpClient takes its proxy from each request, because that comes from the
// terminal that asked for the turn and not from the host's own environment.
var httpClient = &http.Client{
	Transport: &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) {
			return r.Context().Value(proxyKey{}).(*url.URL), nil
		},
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 30 * time.Second,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     90 * time.Second,
		ReadBufferSize:      32 << 10,
	},
	CheckRedirect: func(r *http.Request, via []*http.Request) error {
		if len(via) >= 10 {
			return errors.New("too many redirects")
		} else if r.URL.Host != via[0].URL.Host {
			r.Header.Del("X-Api-Key") // net/http guards only Authorization
		}
		return nil
	},
}

// exchange is the HTTP side of one call by either library. It puts the already
// encoded fields into the request, turns a refusal into a *failure, and mends
// how the library reads a stream.
type exchange struct {
	endpoint *Endpoint
	key      string
	silence  time.Duration
	// fields take the place of hole in the library's request. Without a hole, the answer is no stream.
	fields [][]byte
	hole   string
	body   *streamBody
	// room bounds an answer that is no stream.
	room int
}

func (x *exchange) openAI() *openai.Client {
	config := openai.DefaultConfig(x.key)
	config.BaseURL, config.HTTPClient = x.endpoint.BaseURL, x
	return openai.NewClientWithConfig(config)
}

// Do implements each library's HTTP client.
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	if x.hole != "" {
		if err := x.fill(request); err != nil {
			return nil, err
		}
	}
	// The caller's context stops the request only until the body is closed.
	ctx, abort := context.WithCancelCause(context.WithValue(context.Background(), proxyKey{}, x.endpoint.Proxy))
	body := &liveBody{
		ctx: ctx, abort: abort, limit: x.silence,
		release: context.AfterFunc(request.Context(), func() { abort(nil) }),
		silence: time.AfterFunc(x.silence, func() {
			abort(&Error{Class: Network, Message: "the provider sent nothing for " + x.silence.String()})
		}),
	}
	response, err := sendOnLiveConnection(ctx, x.endpoint.client(), request)
	if err != nil {
		body.source = http.NoBody
		defer body.Close()
		return nil, body.fault("cannot reach the server", err)
	}
	body.source = response.Body
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		defer body.Close()
		raw, _ := io.ReadAll(io.LimitReader(body, maxFailureBytes))
		return nil, newFailure(response.StatusCode, response.Header, raw)
	case x.hole == "":
		defer body.Close()
		raw, err := io.ReadAll(io.LimitReader(body, int64(x.room)+1))
		switch {
		case err != nil:
			return nil, err
		case len(raw) > x.room:
			return nil, &Error{Class: Missing, Message: fmt.Sprintf("the server's answer is larger than %d MiB: check the provider's URL and the model", x.room>>20)}
		case isErrorBody(raw):
			return nil, newFailure(0, response.Header, raw)
		case gjson.GetBytes(raw, "data.#").Int() > maxEmbedTexts:
			return nil, &Error{Class: Missing, Message: "the server's answer has far more than was asked for: check the provider's URL and the model"}
		}
		response.Body = io.NopCloser(bytes.NewReader(raw))
	default:
		x.body = &streamBody{Closer: body, lines: bufio.NewScanner(body), separator: "\n"}
		x.body.lines.Buffer(nil, 2*maxReplyBytes)
		if x.endpoint.Format == Anthropic {
			x.body.separator = "\n\n"
		}
		response.Body = x.body
	}
	return response, nil
}

// sendOnLiveConnection sends a request again if the connection that was kept for it
// turns out to be closed, as llama.cpp's is just after a stream. net/http does that for no POST.
func sendOnLiveConnection(ctx context.Context, client *http.Client, request *http.Request) (*http.Response, error) {
	const tries = 3
	for try := 1; ; try++ {
		var reused atomic.Bool
		trace := &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) { reused.Store(c.Reused) }}
		attempt := request.WithContext(httptrace.WithClientTrace(ctx, trace))
		attempt.Body, _ = request.GetBody() // it is in memory
		response, err := client.Do(attempt)
		if err == nil || !reused.Load() || ctx.Err() != nil || try == tries {
			return response, err
		}
	}
}

func (x *exchange) fill(request *http.Request) error {
	frame, err := io.ReadAll(request.Body)
	if err != nil {
		return err
	}
	before, after, _ := bytes.Cut(frame, []byte(x.hole))
	pieces := slices.Concat([][]byte{before}, x.fields, [][]byte{after})
	request.ContentLength = 0
	for _, piece := range pieces {
		request.ContentLength += int64(len(piece))
	}
	request.GetBody = func() (io.ReadCloser, error) {
		body := net.Buffers(slices.Clone(pieces))
		return io.NopCloser(&body), nil
	}
	return nil
}
