package engine

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"orkas/events"
	"orkas/providers"
)

var (
	//go:embed summarise.md
	summaryPrompt string
	//go:embed summary.md
	summaryPreface string
)

// The parts of a window, each as the number that the window is divided by.
const (
	// tailShare is kept as it is, of the latest exchanges.
	tailShare = 5
	// earlierShare quotes the requests of finished work.
	earlierShare = 12
	summaryShare = 16
	// gainShare is the least that a compaction must free.
	gainShare = 20
)

const (
	// fullPercent of the window is where a context is compacted.
	fullPercent                        = 80
	minSummaryTokens, maxSummaryTokens = 256, 4096
	// maxRounds is how many summaries in a row may fail to make a context fit.
	maxRounds = 3
	// maxParts is about how many requests a summary may take.
	maxParts = 4
)

func summaryTokens(window int) int {
	return min(max(window/summaryShare, minSummaryTokens), maxSummaryTokens)
}

// cut returns the entry before which a summary should replace the history,
// always one that starts an exchange, or 0 if that would gain too little.
func (q Question) cut(window int, forced bool) int {
	h, entries := &q.history, q.history.entries[:q.settled]
	if q.summaries > 0 && !slices.ContainsFunc(entries, func(e entry) bool { return e.Role == providers.Assistant }) {
		return 0 // only the summary is left
	}
	room := window / tailShare
	if forced && q.summaries > 0 {
		room = 0
	}
	end, tail := len(entries), 0
	for i := len(entries) - 1; i > 1; i-- {
		if tail += entries[i].tokens; entries[i].seq == entries[i-1].seq {
			continue
		}
		// The model has yet to read the last exchange's results, so that gets more room.
		if size := h.scaled(tail); size > 2*room || size > room && end < len(entries) {
			break
		}
		end = i
	}
	gain := func(end int) (tokens int) {
		for _, e := range entries[1:end] {
			if e.work != q.work {
				tokens += e.tokens
			}
		}
		return tokens
	}
	switch enough := summaryTokens(window) + window/gainShare; {
	case h.scaled(gain(end)) >= enough:
		return end
	case !forced:
		return 0
	case gain(end) > gain(len(entries))/2:
		return end
	case gain(len(entries)) > 0:
		return len(entries)
	}
	return 0
}

// hopeless reports whether what no summary replaces is too large by itself. Where the window is unknown, that is
// taken to be so of a large new message that outweighs all else.
func (q Question) hopeless(window int) bool {
	h := &q.history
	kept, fresh := h.overhead+h.entries[0].tokens, 0
	for i, e := range h.entries {
		if i >= q.settled {
			fresh += e.tokens
		} else if e.work == q.work {
			kept += e.tokens
		}
	}
	return window > 0 && h.scaled(kept+fresh) >= window || window == 0 && fresh > 3*(h.overhead+h.estimate-fresh)
}

// makeRoom answers an overflow with a summary, since the same request would only fail again.
func (q Question) makeRoom(a *asker, overflow *providers.Error, known int) (Output, error) {
	known = cmp.Or(overflow.Window, known)
	window := max(q.history.size(), minSummaryTokens)
	window = min(window, cmp.Or(known, window))
	if end := q.cut(window, true); end > 0 && q.summaries < maxRounds && !q.hopeless(known) {
		a.listener.Notice(overflow.Message + "; compacting")
		return q.summarise(a, window, end)
	}
	fixed := q.history.overhead + q.history.entries[0].tokens
	return Output{}, &providers.Error{Class: providers.Overflow, Message: fmt.Sprintf(
		"the context does not fit the model's window, and compacting gains no more room: the prompt and tools take about %d tokens and the request %d. "+
			"Send less, or use a model with a larger window (%s)", fixed, q.history.estimate+q.history.overhead-fixed, overflow.Message)}
}

// summarise has the model sum up the entries before end, in as many requests as it takes for each to fit.
func (q Question) summarise(a *asker, window, end int) (Output, error) {
	entries := q.history.entries[1:end]
	output := Output{IsSummary: true, Data: events.Data{Through: entries[len(entries)-1].seq, Window: window}}
	quiet := *a
	quiet.listener.Delta = func(providers.Delta) {}
	defer func() { a.spent = quiet.spent }()

	limit := summaryTokens(window)
	room := max((window*fullPercent/100-2*limit-providers.Tokens(summaryPrompt))*100/max(q.history.scaled(100), 100), minShare)
	lines := transcribe(entries, room)
	for overflows := 0; len(lines) > 0; {
		part, rest := takePart(lines, room)
		if output.Text != "" {
			part = "Summary of what came before:\n" + output.Text + "\n\n" + part
		}
		answer, err := quiet.reply(providers.Request{MaxOutput: limit, Tokens: providers.Tokens(summaryPrompt + part), Messages: []*providers.Message{
			{Role: providers.System, Text: fmt.Sprintf(summaryPrompt, limit/2)},
			{Role: providers.User, Text: "<transcript>\n" + part + "</transcript>\n\nWrite the summary now."},
		}})
		fault, _ := errors.AsType[*providers.Error](err)
		switch {
		case err == nil && strings.TrimSpace(answer.Text) != "":
			output.Text, output.Model, lines = shorten(strings.TrimSpace(answer.Text), limit), answer.Model, rest
		case fault != nil && fault.Class == providers.Overflow && overflows < maxRounds:
			overflows, room = overflows+1, room/2
		case err == nil || errors.Is(err, errEmpty) || fault != nil && fault.OfRequest():
			// The work is worth more than its summary.
			a.listener.Notice("the model wrote no summary, so an excerpt stands in for it")
			output.Text, lines = shorten(output.Text+"\n[An excerpt:]\n"+strings.Join(lines, ""), limit), nil
		default:
			return Output{}, err
		}
	}
	return output, nil
}

// transcribe writes entries as text, shortening the longest until all fit in maxParts of room.
func transcribe(entries []entry, room int) []string {
	lines, sizes := make([]string, len(entries)), make([]int, len(entries))
	for i, e := range entries {
		lines[i], sizes[i] = fmt.Sprintf("[%s] %s", e.Role, e.Text), e.tokens
		for _, call := range e.Calls {
			lines[i] += fmt.Sprintf("\n[call] %s %s", call.Tool, call.Arguments)
		}
	}
	limit := fairShare(sizes, maxParts*room)
	for i := range lines {
		lines[i] = shorten(lines[i], limit+minShare/10) + "\n"
	}
	return lines
}

// takePart joins as many lines as fit in room, and always one.
func takePart(lines []string, room int) (part string, rest []string) {
	first := shorten(lines[0], room)
	n, size := 1, providers.Tokens(first)
	for ; n < len(lines); n++ {
		if size += providers.Tokens(lines[n]) + 1; size > room {
			break
		}
	}
	return first + strings.Join(lines[1:n], ""), lines[n:]
}
