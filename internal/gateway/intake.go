package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"orkas/events"
)

const (
	maxRequestBytes = 32 << 20
	// maxItems bounds all of a request's lists together, since an item of three bytes takes hundreds once it is decoded.
	maxItems = 100_000
)

func tooLarge(format string, limit int) *refusal {
	return &refusal{http.StatusRequestEntityTooLarge, "request_too_large", fmt.Sprintf(format, limit)}
}

// receive reads a request. Those of one user take turns, so that no more is being read than one may have.
func receive[Request any](out *output, r *http.Request, m *meter) (request Request, _ error) {
	size, errLarge := r.ContentLength, tooLarge("a request may have %d MiB", maxRequestBytes>>20)
	if size > maxRequestBytes {
		return request, errLarge
	} else if size < 0 {
		size = maxRequestBytes
	}
	if err := m.intake.Acquire(r.Context(), size); err != nil {
		return request, err
	}
	defer m.intake.Release(size)
	body, err := readBody(out, r)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return request, errLarge
	} else if _, items := events.Count(body); items > maxItems {
		return request, tooLarge("a request may have %d items in its lists, such as messages and tools", maxItems)
	} else if err = cmp.Or(err, json.Unmarshal(body, &request)); err != nil {
		return request, malformed("the request cannot be read: %v", err)
	}
	_ = http.NewResponseController(out.ResponseWriter).SetReadDeadline(time.Time{})
	return request, nil
}

func readBody(out *output, r *http.Request) ([]byte, error) {
	if r.ContentLength < 0 {
		return io.ReadAll(http.MaxBytesReader(out.ResponseWriter, r.Body, maxRequestBytes))
	}
	body := make([]byte, r.ContentLength)
	_, err := io.ReadFull(r.Body, body)
	return body, err
}
