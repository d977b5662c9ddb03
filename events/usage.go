package events

import "cmp"

// Usage is what model calls consumed.
type Usage struct {
	// InputTokens is the whole context, cached or not.
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CostUSD is nil where a price is unknown.
	CostUSD *float64 `json:"cost_usd"`
	// CachedTokens of the input were read from the provider's cache, and CacheWriteTokens written to it.
	CachedTokens     int `json:"cached_tokens"`
	CacheWriteTokens int `json:"cache_write_tokens,omitempty"`
	// Estimated is set where the provider reported no usage.
	Estimated bool `json:"estimated,omitempty"`
}

// Plus returns the sum of two usages, either of which may be nil for none. An
// unknown cost makes the sum's unknown.
func (u *Usage) Plus(more *Usage) *Usage {
	if u == nil || more == nil {
		return cmp.Or(u, more)
	}
	sum := &Usage{
		InputTokens: u.InputTokens + more.InputTokens, OutputTokens: u.OutputTokens + more.OutputTokens,
		CachedTokens: u.CachedTokens + more.CachedTokens, CacheWriteTokens: u.CacheWriteTokens + more.CacheWriteTokens,
		Estimated: u.Estimated || more.Estimated,
	}
	if u.CostUSD != nil && more.CostUSD != nil {
		sum.CostUSD = new(*u.CostUSD + *more.CostUSD)
	}
	return sum
}
