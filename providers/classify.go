package providers

import (
	"slices"
	"time"
)

// longestRateLimit is the wait past which a rate limit is really a spent allowance.
const longestRateLimit = time.Hour

// rule matches a failure that meets all the conditions which it sets: one of
// its statuses, one of its phrases, and its vendor.
type rule struct {
	class    Class
	statuses []int
	phrases  []string
	vendor   string
}

// rules classify a failure by the first that matches. Status 0 is an error
// inside a stream. Money and rates come before overflow, since they speak of token limits too.
var rules = []rule{
	{class: Auth, statuses: []int{401, 407}},
	{class: RateLimit, vendor: "qwen", statuses: []int{0, 429}, phrases: []string{"insufficient_quota"}},
	{class: Quota, statuses: []int{402}},
	{class: Quota, phrases: []string{
		"insufficient_quota", "credit_balance_exhausted", "spend_limit", "usage_limit", "billing_error", "billing_hard_limit",
		"reached your specified", "credit balance is too low", "insufficient balance", "insufficient credits",
		"exceeded_current_quota", "arrearage", "organization_on_hold", "code=1113;", "code=1308;", "code=1310;",
	}},
	{class: Quota, statuses: []int{0, 403, 429}, phrases: []string{
		"perday", "per day", "per-day", "daily", "weekly", "monthly", "usage limit", "billing cycle", "subscription",
	}},
	{class: Quota, statuses: []int{403}, phrases: []string{"quota", "limit exceeded", "credits"}},
	{class: Overload, phrases: []string{"overloaded", "code=1305;"}},
	{class: RateLimit, statuses: []int{429}},
	{class: RateLimit, phrases: []string{"rate_limit", "rate limit", "slow_down", "throttling", "resource_exhausted", "code=1302;", "code=1303;"}},
	{class: Overflow, statuses: []int{413}},
	{class: Overflow, phrases: []string{
		"context_length_exceeded", "exceeds the context window", "model's context window", "maximum context length",
		"prompt is too long", "prompt too long", "request_too_large", "context_window_exceeded", "input token count",
		"exceeded model token limit", "code=1261;", "prompt exceeds max length", "range of input length should be",
		"maximum allowed input length", "no user query found", "exceed_context_size", "available context size",
		"context size has been exceeded", "input is too long", "maximum prompt length", "reduce the length of the messages",
		"greater than the context length", "exceeds the context length", "context window exceeded", "context window exceeds limit",
		"exceed context limit", "more than max tokens allowed", "maximum model length", "longer than the model's context length",
	}},
	{class: Policy, phrases: []string{
		"content_policy", "content policy", "content_filter", "content filter", "content management policy", "usage policy",
		"safety system", "moderation", "flagged", "data_inspection_failed", "datainspectionfailed", "inappropriate content",
		"content exists risk", "considered high risk", "prohibited_content", "code=1301;",
	}},
	{class: Auth, statuses: []int{403}},
	{class: Auth, phrases: []string{
		"authentication_error", "permission_error", "invalid_api_key", "api_key_invalid", "api key not valid", "valid api key", "api key expired",
	}},
	{class: Missing, statuses: []int{404, 405, 410, 501}},
	{class: Missing, phrases: []string{"model_not_found", "not_found_error", "model not exist", "not a valid model", "code=1211;"}},
	{class: Overload, statuses: []int{408, 409}},
	{class: Malformed, statuses: []int{0}, phrases: []string{"invalid_request", "invalid_argument", "invalid_prompt", "invalid_encrypted_content", "invalid_image"}},
}

func (f *failure) class(vendor string) Class {
	if f.status == 402 && vendor == "openrouter" && f.retryAfter > 0 {
		return RateLimit
	}
	for _, r := range rules {
		if r.vendor != "" && r.vendor != vendor || r.statuses != nil && !slices.Contains(r.statuses, f.status) || r.phrases != nil && !f.says(r.phrases...) {
			continue
		} else if r.class == RateLimit && f.retryAfter > longestRateLimit {
			return Quota
		}
		return r.class
	}
	if f.status == 0 || f.status >= 500 {
		return Overload
	}
	return Malformed
}

// window returns the context size that an overflow names, or 0.
func (f *failure) window() int {
	const smallest = 128
	for _, phrase := range []string{
		"n_ctx=", "maximum context length is ", "maximum context length of ", "maximum context length (", "context size (",
		"context length is only ", "model's context length (", "maximum number of tokens allowed (", "tokens allowed ", "token limit: ",
		"input length should be [1, ", "allowed input length of ", "maximum prompt length is ", "maximum model length of ", " > ",
	} {
		if numbers := numbersIn(f.after(phrase)); len(numbers) > 0 && numbers[0] >= smallest {
			return numbers[0]
		}
	}
	return 0
}
