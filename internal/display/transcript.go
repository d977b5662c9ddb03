package display

import (
	"fmt"
	"io"
	"strings"
	"time"

	"orkas/events"
	"orkas/projections"
)

const (
	lineBytes = 160
	// outcomeLines is how much of a tool's result a transcript shows unless it is full.
	outcomeLines = 4
)

// Transcript writes events as the chat that they make up.
type Transcript struct {
	out    io.Writer
	colour palette
	// Full shows reasoning, and tools' arguments and results whole.
	Full bool
	// Backstage shows what has no bubble in the chat, as Full does too.
	Backstage bool
	// Headings names the conversation whenever it changes.
	Headings bool

	conversation string
}

// NewTranscript writes to out, in colour if screen is a terminal.
func NewTranscript(out, screen io.Writer) *Transcript {
	return &Transcript{out: out, colour: paletteFor(screen)}
}

// Write shows an unsealed event, if it is part of the chat.
func (t *Transcript) Write(e *events.Event) error {
	entry, ok := projections.Transcribe(e)
	if !ok || !t.Full && (entry.Role == projections.Speech && entry.Text == "" || entry.Backstage && !t.Backstage) {
		return nil
	}
	var text strings.Builder
	if t.Headings && t.conversation != e.Conversation {
		t.conversation = e.Conversation
		fmt.Fprintf(&text, "%s\n", t.colour.paint(bold, "== "+e.Conversation))
	}
	heading, body := t.colour.heading(entry), entry.Text
	switch {
	case entry.Role == projections.Notice && (!t.Full || e.Kind != events.ApprovalRequest), entry.Role == projections.Action && !t.Full:
		heading, body = t.colour.brief(entry), ""
	case entry.Role == projections.Outcome && !t.Full:
		body = firstLines(body)
	}
	fmt.Fprintf(&text, "%s %s\n", t.colour.paint(dim, fmt.Sprintf("%4d %s", entry.Seq, entry.Time.Local().Format(time.TimeOnly))), heading)
	if t.Full {
		for line := range strings.Lines(Safe(entry.Thought)) {
			fmt.Fprintf(&text, "%16s%s\n", "", t.colour.paint(dim, "| "+strings.TrimSuffix(line, "\n")))
		}
	}
	for line := range strings.Lines(Safe(body)) {
		fmt.Fprintf(&text, "%16s%s\n", "", strings.TrimSuffix(line, "\n"))
	}
	_, err := io.WriteString(t.out, text.String())
	return err
}

func firstLines(text string) string {
	var kept []string
	for line := range strings.Lines(text) {
		if len(kept) == outcomeLines {
			total := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
			kept = append(kept, fmt.Sprintf("… (%d lines in all)", total))
			break
		}
		kept = append(kept, events.Clip(strings.TrimRight(line, "\r\n"), lineBytes))
	}
	return strings.Join(kept, "\n")
}

// heading says who did what, without the entry's text.
func (p palette) heading(entry projections.Entry) string {
	who := Safe(entry.Who)
	switch {
	case entry.Role == projections.Notice:
		return "*"
	case entry.Role == projections.Summary:
		return who + p.paint(dim, " compacted its context:")
	case entry.Role == projections.Action:
		return who + " " + p.paint(dim, Safe(entry.Tool))
	case entry.Role == projections.Outcome:
		return who + p.paint(dim, " ← "+Safe(entry.Tool))
	case entry.Whom == "":
		return p.paint(bold, who) + ":"
	}
	return p.paint(bold, who+" → "+Safe(entry.Whom)) + ":"
}

// brief is an entry on one line.
func (p palette) brief(entry projections.Entry) string {
	limit := lineBytes
	if entry.Role == projections.Notice {
		limit *= 8 // a reason is not repeated anywhere else
	}
	text := Line(entry.Text, limit)
	if entry.Failed {
		text = p.paint(red, text)
	}
	return p.heading(entry) + " " + text
}
