package engine

import (
	"slices"
	"strings"

	"orkas/events"
	"orkas/providers"
)

// entry is a message of the context.
type entry struct {
	*providers.Message
	// seq is the reply of its exchange: that reply, the messages that were new to it, and its results.
	seq    uint64
	tokens int
	// work is set for a request, to the piece of work that it belongs to.
	work int
}

func newEntry(seq uint64, message providers.Message) entry {
	return entry{Message: &message, seq: seq, tokens: message.Tokens()}
}

// history is a context and its size. Its slices are only appended to or
// replaced, so a copy of it stays as it is.
type history struct {
	// entries starts with the system prompt, and messages mirrors it.
	entries  []entry
	messages []*providers.Message
	// earlier are the requests of finished work that summaries have replaced.
	earlier []string

	// overhead is the estimate for the tools, and estimate that for the entries.
	overhead, estimate int
	// counted is the provider's count of a context for which our estimate was guessed. Both are 0 without one.
	counted, guessed int
}

func (h *history) add(e entry) {
	h.entries, h.messages, h.estimate = append(h.entries, e), append(h.messages, e.Message), h.estimate+e.tokens
}

// implausible reports whether a provider cannot have read all of a context, since no tokenizer is that far from our estimate.
func implausible(counted, estimate int) bool { return counted < estimate/2 }

// calibrate takes the provider's count of the context as it stands.
func (h *history) calibrate(counted int) {
	if h.counted, h.guessed = counted, h.overhead+h.estimate; implausible(h.counted, h.guessed) {
		h.counted, h.guessed = 0, 0
	}
}

// scaled converts an estimate into the provider's tokens.
func (h *history) scaled(estimate int) int {
	if h.guessed == 0 {
		return estimate
	}
	return estimate * h.counted / h.guessed
}

// size is the context in the provider's tokens: what it last counted, and the estimate for what came after.
func (h *history) size() int {
	added := h.overhead + h.estimate - h.guessed
	if added < 0 {
		return h.counted + h.scaled(added)
	}
	return h.counted + min(max(added, h.scaled(added)), 2*added)
}

// replace puts a summary in place of the exchanges up to its Through, but for the requests of the work under way.
func (h *history) replace(summary events.Data, work int) {
	old := h.entries
	end := 1
	var requests []entry
	for ; end < len(old) && old[end].seq <= summary.Through; end++ {
		if old[end].work == work {
			requests = append(requests, old[end])
		} else if old[end].work != 0 {
			h.earlier = append(h.earlier, old[end].Text)
		}
	}
	text := summaryPreface + "\n" + summary.Text + quoteEarlier(h.earlier, summary.Window/earlierShare)
	h.entries, h.messages, h.estimate = nil, nil, 0
	for _, e := range slices.Concat(old[:1], []entry{newEntry(0, providers.Message{Role: providers.User, Text: text})}, requests, old[end:]) {
		h.add(e)
	}
}

// quoteEarlier gives the first request and the latest ones word for word, as far as room allows.
func quoteEarlier(requests []string, room int) string {
	if len(requests) == 0 {
		return ""
	}
	quoted := []string{shorten(requests[0], room/2)}
	room -= providers.Tokens(quoted[0])
	for _, request := range slices.Backward(requests[1:]) {
		request = shorten(request, max(room/2, minShare))
		if room -= providers.Tokens(request) + 1; room < 0 {
			break
		}
		quoted = slices.Insert(quoted, 1, request)
	}
	return "\n\nRequests from before the present one, oldest first:\n- " + strings.Join(quoted, "\n- ")
}
