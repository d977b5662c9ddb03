package providers

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func errorBody(message, fields string) string {
	return fmt.Sprintf(`{"error":{"message":%q%s}}`, message, fields)
}

func TestFailuresAreClassifiedOnEachWire(t *testing.T) {
	const geminiQuota = `[{"error":{"code":429,"message":"You exceeded your current quota, please check your plan and billing details.","status":"RESOURCE_EXHAUSTED",
		"details":[{"violations":[{"quotaId":"GenerateRequests%sPerProject"}]},{"@type":"google.rpc.RetryInfo", "retryDelay": "37s"}]}}]`
	for name, test := range map[string]struct {
		vendor string
		status int
		body   string
		header []string
		want   Error
	}{
		"a bad key":           {status: 401, body: errorBody("bad\n"+stubKey, ""), want: Error{Class: Auth, Message: "HTTP 401: bad [key]"}},
		"a bad key as 400":    {status: 400, body: "[" + errorBody("API key not valid.", `,"code":400`) + "]", want: Error{Class: Auth, Message: "HTTP 400: API key not"}},
		"a region":            {status: 403, body: errorBody("Country not supported", `,"code":null`), want: Error{Class: Auth}},
		"quota as 400":        {status: 400, body: errorBody("Your credit balance is too low", ""), want: Error{Class: Quota}},
		"arrears":             {status: 400, body: `{"code":"Arrearage","message":"Access denied"}`, want: Error{Class: Quota}},
		"quota as 402":        {status: 402, body: errorBody("Prompt tokens limit exceeded", ""), want: Error{Class: Quota}},
		"a passing 402":       {"openrouter", 402, "", []string{"Retry-After", "2"}, Error{Class: RateLimit, RetryAfter: 2 * time.Second}},
		"quota as 403":        {status: 403, body: `{"error":"you have reached your weekly usage limit"}`, want: Error{Class: Quota}},
		"quota as 429":        {status: 429, body: errorBody("x", `,"type":"insufficient_quota"`), want: Error{Class: Quota}},
		"Qwen's token rate":   {vendor: "qwen", status: 429, body: errorBody("x", `,"type":"insufficient_quota"`), want: Error{Class: RateLimit}},
		"a spend limit":       {status: 429, body: errorBody("x", `,"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}`), want: Error{Class: Quota}},
		"a monthly limit":     {status: 429, body: errorBody("Monthly limit reached", ""), want: Error{Class: Quota}},
		"a wait of a day":     {"", 429, "", []string{"Retry-After", "86400"}, Error{Class: Quota, RetryAfter: 24 * time.Hour}},
		"GLM's balance":       {status: 429, body: errorBody("余额不足", `,"code":"1113"`), want: Error{Class: Quota}},
		"Gemini's day":        {status: 429, body: fmt.Sprintf(geminiQuota, "PerDay"), want: Error{Class: Quota, RetryAfter: 37 * time.Second}},
		"Gemini's minute":     {status: 429, body: fmt.Sprintf(geminiQuota, "PerMinute"), want: Error{Class: RateLimit, RetryAfter: 37 * time.Second}},
		"a wait in words":     {status: 429, body: errorBody("Please retry in 1.5s.", ""), want: Error{Class: RateLimit, RetryAfter: 1500 * time.Millisecond}},
		"a wait in ms":        {"", 429, "", []string{"Retry-After-Ms", "250"}, Error{Class: RateLimit, RetryAfter: 250 * time.Millisecond}},
		"a date that is past": {"", 429, "", []string{"Retry-After", "Mon, 01 Jan 2001 00:00:00 GMT"}, Error{Class: RateLimit}},
		"overload as 429":     {status: 429, body: errorBody("x", `,"type":"engine_overloaded_error"`), want: Error{Class: Overload}},
		"overload as 529":     {status: 529, body: errorBody("x", ""), want: Error{Class: Overload}},
		"a timeout":           {status: 408, want: Error{Class: Overload, Message: "HTTP 408: Request Timeout"}},
		"a proxy's page":      {status: 502, body: "<html>\n<title>Bad gateway</title>Rate limit FAQ", want: Error{Class: Overload, Message: "HTTP 502: Bad gateway"}},
		"moderation as 403":   {status: 403, body: errorBody("Your input was flagged", ""), want: Error{Class: Policy}},
		"content policy":      {status: 400, body: errorBody("x", `,"code":"data_inspection_failed"`), want: Error{Class: Policy}},
		"an unknown model":    {status: 404, body: `{"error":"no model"}`, want: Error{Class: Missing, Message: "HTTP 404: no model"}},
		"a malformed request": {status: 400, body: errorBody(strings.Repeat("long ", 999), ""), want: Error{Class: Malformed, Message: "…"}},
		"an echoed request":   {status: 422, body: `{"detail":[{"msg":"bad role","input":"rate limit"}]}`, want: Error{Class: Malformed, Message: "bad role"}},
		"a large body":        {status: 413, body: "<h1>Too Large</h1>", want: Error{Class: Overflow, Message: "HTTP 413: Too Large"}},
		"llama.cpp's window":  {status: 400, body: errorBody("x", `,"type":"exceed_context_size_error","n_prompt_tokens":900,"n_ctx":512`), want: Error{Class: Overflow, Window: 512}},
		"an upstream's words": {status: 400, body: errorBody("Provider returned error", `,"metadata":{"raw":"prompt is too long"}`), want: Error{Class: Overflow}},
	} {
		t.Run(name, func(t *testing.T) {
			onEachWire(t, func(s *stub) {
				got := s.as(test.vendor, "m").answers(test.status, test.body, test.header...).fails(test.want.Class, test.want.Message)
				got.Message, test.want.Forbidden = test.want.Message, test.status == 403
				same(s, got, test.want)
				same(s, len(s.requests()), 1)
			})
		})
	}
}

func TestOverflowsByStatusAndInAStream(t *testing.T) {
	onEachWire(t, func(s *stub) {
		for message, window := range map[string]int{
			"This model's maximum context length is 128000 tokens. However, your messages resulted in 130000": 128000,
			"prompt is too long: 210,000 tokens > 200,000 maximum":                                            200000,
			"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).":         1048576,
			"Your request exceeded model token limit: 262144 (requested: 300000)":                             262144,
			"Range of input length should be [1, 129024]":                                                     129024,
			"Input length 9000 exceeds the maximum allowed input length of 8192 tokens":                       8192,
			"Your input exceeds the context window of this model":                                             0,
			"tokens in request more than max tokens allowed":                                                  0,
			"no user query found in messages":                                                                 0,
			"Prompt exceeds max length":                                                                       0,
		} {
			same(s, s.answers(400, errorBody(message, "")).fails(Overflow, message).Window, window)
			same(s, len(s.requests()), 1)
			same(s, s.streams(sse(errorBody(message, ""))).fails(Overflow, message).Window, window)
		}
	})
}

func TestRetryAfterAsADate(t *testing.T) {
	date := time.Now().Add(30 * time.Minute).UTC().Format(http.TimeFormat)
	wait := newStub(t, chatSpeech).answers(429, "", "Retry-After", date).fails(RateLimit, "").RetryAfter
	same(t, wait.Round(10*time.Minute), 30*time.Minute)
}

func TestNoErrorHasTheURLsPassword(t *testing.T) {
	const password = "open-sesame"
	gone := httptest.NewServer(nil)
	gone.Close()
	onEachWire(t, func(s *stub) {
		s.answers(401, "who is "+password)
		for base, class := range map[string]Class{s.endpoint.BaseURL: Auth, gone.URL: Network, gone.URL + "%zz": Missing} {
			s.endpoint.BaseURL = strings.Replace(base, "//", "//me:"+password+"@", 1)
			same(s, strings.Contains(s.restart().fails(class, "").Message, password), false)
		}
	})
}
