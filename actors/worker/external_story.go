package worker

import (
	"fmt"
	"strings"

	"orkas/events"
)

// backgroundBytes bounds how much of the talk so far a new run is told. The oldest goes first.
const backgroundBytes = 128 << 10

// story is what has been said to an external agent, and by it.
type story struct {
	// exchanges pairs each request that is over with its answer.
	exchanges [][2]string
	// requests have no answer yet.
	requests []request
	// tried is set if a program has been given them, and ended if the task has ended since they came.
	tried, ended bool
}

type request struct {
	seq  uint64
	text string
}

func (s *story) apply(r *role, e *events.Event) {
	switch {
	case r.isRequest(e) && e.Data.Again && len(s.requests) > 0:
		s.ended = false
	case r.isRequest(e):
		if s.ended && len(s.requests) > 0 {
			s.answer(e.Seq, "(It was not finished, and may have been done in part.)")
		}
		s.exchanges = append(s.exchanges, r.recall()...)
		s.requests, s.ended = append(s.requests, request{e.Seq, events.WithAttachments(e.Data.Text, e.Data.Attachments)}), false
	case e.From == r.name && e.Data.Seen != 0:
		s.answer(e.Data.Seen, e.Data.Text)
	case e.Kind == events.ToolResult && e.Data.Tool == launchTool && e.Data.Status == events.Done:
		s.tried = true
	case e.Kind == events.TaskEnded:
		s.ended = true
	}
}

func (s *story) answer(through uint64, text string) {
	var asked []string
	for ; len(s.requests) > 0 && s.requests[0].seq <= through; s.requests = s.requests[1:] {
		asked = append(asked, s.requests[0].text)
	}
	s.exchanges, s.tried = append(s.exchanges, [2]string{strings.Join(asked, "\n\n"), text}), false
}

// latest is the newest request without an answer, or 0.
func (s *story) latest() uint64 {
	if len(s.requests) == 0 {
		return 0
	}
	return s.requests[len(s.requests)-1].seq
}

// after joins the requests that came after an event.
func (s *story) after(seq uint64) string {
	var texts []string
	for _, r := range s.requests {
		if r.seq > seq {
			texts = append(texts, r.text)
		}
	}
	return strings.Join(texts, "\n\n")
}

func (s *story) background() (text string) {
	for i := len(s.exchanges) - 1; i >= 0 && len(text) < backgroundBytes; i-- {
		text = fmt.Sprintf("Earlier, you were asked:\n%s\n\nYou answered:\n%s\n\n",
			events.Clip(s.exchanges[i][0], backgroundBytes/4), events.Clip(s.exchanges[i][1], backgroundBytes/4)) + text
	}
	if s.tried {
		text += "An earlier attempt at the request below was cut short: check what it did before you repeat any of it."
	}
	return text
}
