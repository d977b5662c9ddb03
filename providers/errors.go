package providers

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/sashabaranov/go-openai"

	"orkas/events"
)

const (
	maxErrorBytes = 600
	// ShortestKey tells a real key from a placeholder such as "x", which is
	// not worth garbling a text to hide.
	ShortestKey = 8
)

// Error is a failed model call. Its message holds no key.
type Error struct {
	Message string
	// Transient means that the same request may succeed if it is sent again.
	Transient bool
	// Rejected means that the provider objects to what the request holds.
	Rejected bool
}

func (e *Error) Error() string { return e.Message }

// explain classifies a failure of go-openai and says what to do about it.
func (e *Endpoint) explain(err error) *Error {
	var (
		own     *Error
		api     *openai.APIError
		request *openai.RequestError
		network *url.Error
	)
	status, detail := 0, err.Error()
	switch {
	case errors.As(err, &own):
		return own
	case errors.As(err, &request):
		status, detail = request.HTTPStatusCode, string(request.Body)
	case errors.As(err, &api):
		status, detail = api.HTTPStatusCode, api.Message
	case errors.As(err, &network):
		detail = "cannot reach it (" + network.Err.Error() + "); check the provider's URL and the network"
	}
	if len(e.Key) >= ShortestKey {
		detail = strings.ReplaceAll(detail, e.Key, "[key]")
	}
	detail = events.Headline(detail, maxErrorBytes)
	if status != 0 {
		detail = fmt.Sprintf("HTTP %d: %s%s", status, detail, e.remedy(status))
	}
	return &Error{
		Message:   fmt.Sprintf("model %s: %s", e.Model, detail),
		Transient: status == 0 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500,
		Rejected:  status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity,
	}
}

func (e *Endpoint) remedy(status int) string {
	switch {
	case status == http.StatusNotFound:
		return " (check the model's name and the provider's URL)"
	case status != http.StatusUnauthorized && status != http.StatusForbidden:
		return ""
	case e.KeyEnv == "":
		return " (name the key's variable in key_env, in config.toml)"
	}
	return fmt.Sprintf(" (set %s to a valid key)", e.KeyEnv)
}
