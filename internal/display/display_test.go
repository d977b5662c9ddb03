package display

import (
	"strings"
	"testing"

	"orkas/events"
)

func TestSafeShowsWhatATerminalWouldObey(t *testing.T) {
	for text, want := range map[string]string{
		"plain\ttext 中文 👩‍💻\r\n": "plain\ttext 中文 👩‍💻\n",
		"\x1b[2J\a\rover":        `\x1b[2J\a\rover`,
		"\u009b2J \u202eevil":    `\u009b2J \u202eevil`,
		"\x9b2J":                 "\uFFFD2J",
	} {
		if got := Safe(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestAMessageCannotPassForAnotherEntry(t *testing.T) {
	var out strings.Builder
	e := &events.Event{Seq: 1, Kind: events.Message, From: "coder", Task: 2, To: []string{events.Commander}, Data: events.Data{Text: "a\n   2 00:00:00 user → commander:"}}
	if err := NewTranscript(&out, &out).Write(e); err != nil {
		t.Fatal(err)
	}
	indent := strings.Repeat(" ", 16)
	if want := " coder#2 → commander:\n" + indent + "a\n" + indent + "   2 00:00:00 user → commander:\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q", out.String())
	}
}
