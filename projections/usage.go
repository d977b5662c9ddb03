package projections

import "orkas/events"

// Usage sums what the whole team's model calls consumed.
type Usage struct {
	input, output int
	cost          float64
	unpriced      bool
}

// Apply folds in the next event.
func (u *Usage) Apply(e *events.Event) {
	used := e.Data.Usage
	if used == nil {
		return
	}
	u.input += used.InputTokens
	u.output += used.OutputTokens
	if used.CostUSD == nil {
		u.unpriced = true
	} else {
		u.cost += *used.CostUSD
	}
}

// Total is the sum so far. One call without a price makes the cost unknown.
func (u Usage) Total() events.Usage {
	total := events.Usage{InputTokens: u.input, OutputTokens: u.output}
	if !u.unpriced {
		total.CostUSD = &u.cost
	}
	return total
}
