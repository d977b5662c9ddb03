package providers

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"orkas/events"
)

const (
	maxErrorBytes = 600
	// ShortestKey tells a real key from a placeholder such as "x", which is
	// not worth garbling a text to hide.
	ShortestKey = 8
)

// failure is an error as a provider reported it, by HTTP status or inside a stream.
type failure struct {
	// status is the response's, or else one that the body names, or 0.
	status   int
	inStream bool
	message  string
	// words is all that the body says of the error, in lower case. It leaves
	// out any echo of the request, which could say anything.
	words      string
	retryAfter time.Duration
}

// newFailure reads an error body of any provider's shape. The status is 0 inside a stream.
func newFailure(status int, header http.Header, body []byte) *failure {
	f := &failure{status: status, inStream: status == 0}
	if json.Valid(body) {
		f.readJSON(gjson.ParseBytes(body))
	} else if f.message = withoutMarkup(string(body)); f.message == string(body) {
		f.words = strings.ToLower(f.message)
	}
	if isBlank(f.message) {
		f.message = cmp.Or(http.StatusText(f.status), "the provider reported an error")
	}
	f.retryAfter = max(0, cmp.Or(
		duration(header.Get("Retry-After-Ms")+"ms"), duration(header.Get("Retry-After")+"s"), until(header.Get("Retry-After")),
		duration(f.after(`"retrydelay":"`)), duration(f.after("retry in ")), duration(f.after("try again in ")),
	))
	return f
}

// isErrorBody finds an error that came with a good status.
func isErrorBody(body []byte) bool {
	return (gjson.GetBytes(body, "error").Type != gjson.Null || gjson.GetBytes(body, "0.error").Exists()) && json.Valid(body)
}

func (f *failure) readJSON(body gjson.Result) {
	for _, path := range []string{"0", "response", "error", "detail"} {
		if inner := body.Get(path); inner.Type != gjson.Null {
			body = inner
		}
	}
	f.message = cmp.Or(body.Get("message").String(), body.Get("msg").String(), body.Get("0.msg").String(), body.String())
	if upstream := body.Get("metadata.raw").String(); upstream != "" {
		f.message += ": " + upstream
	}
	code := body.Get("code")
	if n := int(code.Int()); f.inStream && n >= 400 && n < 600 {
		f.status = n
	}
	f.words = strings.ToLower(fmt.Sprintf("%s type=%s code=%s; %s n_ctx=%s %s",
		f.message, body.Get("type"), code, body.Get("status"), body.Get("n_ctx"), body.Get("details|@ugly").Raw))
}

func (f *failure) Error() string { return f.message }

func (f *failure) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(f.words, phrase) })
}

// after returns the word that follows phrase, if any does.
func (f *failure) after(phrase string) string {
	_, rest, _ := strings.Cut(f.words, phrase)
	if end := strings.IndexAny(rest, " \n\""); end >= 0 {
		rest = rest[:end]
	}
	return strings.TrimRight(rest, ".,")
}

func duration(text string) time.Duration {
	d, _ := time.ParseDuration(text)
	return d
}

func until(date string) time.Duration {
	if t, err := http.ParseTime(date); err == nil {
		return time.Until(t)
	}
	return 0
}

// numbersIn returns the whole numbers in text, which may have commas between their thousands.
func numbersIn(text string) (numbers []int) {
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != ',' && (r < '0' || r > '9') }) {
		if n, err := strconv.Atoi(strings.ReplaceAll(field, ",", "")); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// withoutMarkup returns an HTML page's title, or else its text. Anything else it returns as it is.
func withoutMarkup(page string) string {
	if !strings.HasPrefix(strings.TrimSpace(page), "<") {
		return page
	} else if _, rest, ok := strings.Cut(page, "<title>"); ok {
		page, _, _ = strings.Cut(rest, "</title>")
		return page
	}
	var text strings.Builder
	for tag := range strings.SplitSeq(page, "<") {
		_, after, _ := strings.Cut(tag, ">")
		text.WriteString(after + " ")
	}
	return text.String()
}

// explain gives any error of a call its class, and a message of one line without secrets.
func (e *Endpoint) explain(err error, key string) *Error {
	explained := Error{Class: Malformed, Message: err.Error()}
	if own, ok := errors.AsType[*Error](err); ok {
		explained = *own
	} else if f, ok := errors.AsType[*failure](err); ok {
		explained = Error{Class: f.class(e.Vendor), Message: f.message, RetryAfter: f.retryAfter, Forbidden: f.status == http.StatusForbidden}
		if !f.inStream {
			explained.Message = fmt.Sprintf("HTTP %d: %s", f.status, f.message)
		}
		if explained.Class == Overflow {
			explained.Window = f.window()
		}
	}
	if len(key) >= ShortestKey {
		explained.Message = strings.ReplaceAll(explained.Message, key, "[key]")
	}
	base, err := url.Parse(e.BaseURL)
	if err != nil {
		// The reason would quote the URL, and so any password in it.
		return &Error{Class: Missing, Message: "the provider's URL is not valid: percent-encode any special characters in it"}
	}
	for _, u := range []*url.URL{base, e.Proxy} {
		explained.Message = withoutPassword(explained.Message, u)
	}
	explained.Message = events.Headline(explained.Message, maxErrorBytes)
	return &explained
}

func withoutPassword(text string, u *url.URL) string {
	if u == nil {
		return text
	}
	password, _ := u.User.Password()
	if len(password) >= ShortestKey {
		text = strings.ReplaceAll(text, password, "[password]")
	}
	if password != "" {
		text = strings.ReplaceAll(text, u.User.String()+"@", "")
	}
	return text
}
