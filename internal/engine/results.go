package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"orkas/providers"
)

const (
	// One reply's results get a window's resultShare-th part between them, and each at least minShare tokens.
	resultShare = 4
	minShare    = 200
	// maxResultTokens bounds one result, however large the window.
	maxResultTokens = 50_000
	// ResultPath and a call's id make the path by which read_file reaches a result that was cut.
	ResultPath = "result:"

	nudge = "\n\n[You have made this same call %d times in a row. Do something else, or answer: the %dth in a row ends your work.]"
)

func (l *Loop) commitResults() {
	sizes := make([]int, len(l.calls))
	for i, call := range l.calls {
		sizes[i] = providers.Tokens(call.result.Text)
	}
	limit := min(fairShare(sizes, l.resultRoom()), maxResultTokens)
	seq := l.history.entries[len(l.history.entries)-1].seq
	for i, call := range l.calls {
		if text := call.result.Text; sizes[i] > limit {
			l.whole[call.ID] = text
			head, tail := headAndTail(text, sizes[i], limit)
			from := utf8.RuneCountInString(head)
			call.result.Text = fmt.Sprintf("%s\n[%d characters left out. To see them, call read_file with path %q and start_char %d.]\n%s",
				head, utf8.RuneCountInString(text)-from-utf8.RuneCountInString(tail), ResultPath+call.ID, from, tail)
		}
		if call.repeats >= nudgeAt && call.repeats < stuckAt {
			call.result.Text += fmt.Sprintf(nudge, call.repeats, stuckAt)
		}
		l.history.add(newEntry(seq, *call.result))
	}
	l.calls = nil
}

func (l *Loop) resultRoom() int { return cmp.Or(l.window/resultShare, maxResultTokens*len(l.calls)) }

// fairShare is the limit on each size that makes them all fit in room, cutting only the largest.
func fairShare(sizes []int, room int) int {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if share := room / (len(sizes) - i); size > share {
			return max(share, minShare)
		}
		room -= size
	}
	return slices.Max(sizes)
}

// headAndTail returns the ends of a text of size tokens, which have about limit between them.
func headAndTail(text string, size, limit int) (head, tail string) {
	// One end may be far denser than the whole.
	for keep := len(text) * limit / size / 2; ; keep = keep * 3 / 4 {
		head, tail = strings.ToValidUTF8(text[:keep], ""), strings.ToValidUTF8(text[len(text)-keep:], "")
		if providers.Tokens(head)+providers.Tokens(tail) <= limit {
			return head, tail
		}
	}
}

// shorten cuts the middle out of a text of more than limit tokens.
func shorten(text string, limit int) string {
	size := providers.Tokens(text)
	if size <= limit || size == 0 {
		return text
	}
	head, tail := headAndTail(text, size, limit)
	return head + " […] " + tail
}

// ReadResult returns characters from start to end, or as many as fit, of a result that was cut. An end of 0 is the last.
func (l *Loop) ReadResult(id string, start, end int) (string, error) {
	text, ok := l.whole[id]
	if !ok {
		return "", fmt.Errorf("no result of call %q was cut: copy the path from the note in the result", id)
	}
	runes := []rune(text)
	if end = min(cmp.Or(end, len(runes)), len(runes)); start < 0 || start >= end {
		return "", fmt.Errorf("the result has %d characters: give a start_char below that, and below end_char", len(runes))
	}
	// The part must not be cut in its turn.
	limit := max(min(l.resultRoom()/max(len(l.calls), 1), maxResultTokens), minShare) * 3 / 4
	stop := min(end, start+8*limit)
	for size := providers.Tokens(string(runes[start:stop])); size > limit; size = providers.Tokens(string(runes[start:stop])) {
		stop = start + (stop-start)*limit/size
	}
	if stop == end {
		return string(runes[start:stop]), nil
	}
	return fmt.Sprintf("%s\n[It goes on: read the next part with start_char=%d.]", string(runes[start:stop]), stop), nil
}
