package archive

import (
	"fmt"
	"strings"
	"time"

	"orkas/events"
	"orkas/internal/markup"
	"orkas/projections"
)

// Markdown returns an unsealed event's part of the chat. What was said
// keeps its own Markdown, but can neither bring in HTML or images nor pass for another speaker.
func Markdown(e *events.Event) string {
	entry, ok := projections.Transcribe(e)
	if !ok || entry.Backstage || entry.Text == "" && entry.Role == projections.Speech {
		return ""
	}
	var text string
	switch who := plain(entry.Who); entry.Role {
	case projections.Notice:
		text = "*" + plain(entry.Text) + "*\n"
	case projections.Action:
		text = fmt.Sprintf("%s calls %s:\n\n%s\n", who, plain(entry.Tool), markup.Code(entry.Text))
	case projections.Outcome:
		text = markup.Code(entry.Text) + "\n"
	case projections.Summary:
		text = fmt.Sprintf("%s compacted its context:\n\n%s", who, quoted(entry.Text))
	default:
		if entry.Whom != "" {
			who += " → " + plain(entry.Whom)
		}
		text = fmt.Sprintf("**%s**, %s\n\n%s", who, entry.Time.Format(time.RFC3339), quoted(entry.Text))
	}
	return text + "\n"
}

func plain(text string) string {
	var escaped strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if strings.ContainsRune("\\`*_[]<>&~|!", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// quoted writes fenced code with fences of its own, so that no reader can take it for anything else.
func quoted(text string) string {
	var safe, code strings.Builder
	flush := func() {
		if code.Len() > 0 {
			safe.WriteString("\n" + markup.Code(code.String()) + "\n\n")
			code.Reset()
		}
	}
	escape := strings.NewReplacer("<", "&lt;", "![", "!&#91;", "```", "&#96;``", "~~~", "&#126;~~")
	for line, place := range markup.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		switch place {
		case markup.Fenced:
			code.WriteString(line)
		case markup.Fence:
			flush()
		default:
			safe.WriteString(escape.Replace(line))
		}
	}
	flush()
	return "> " + strings.ReplaceAll(strings.TrimSpace(safe.String()), "\n", "\n> ") + "\n"
}
