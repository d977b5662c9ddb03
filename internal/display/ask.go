package display

import (
	"fmt"
	"io"
	"strings"

	"orkas/events"
	"orkas/internal/forms"
	"orkas/projections"
)

// Ask words what waits for the user. A request's subject is set off line by line, so that it cannot pass for our own words.
func Ask(ask projections.Ask) string {
	who := projections.Label(ask.From, ask.Task)
	if ask.Kind == events.ApprovalRequest {
		return Safe(fmt.Sprintf("Request %d: %s wants to use %s:\n  │ %s\nThis needs your approval, because %s.",
			ask.Seq, who, ask.Tool, strings.ReplaceAll(strings.TrimSpace(ask.Text), "\n", "\n  │ "), events.Headline(projections.Reasons(ask.Concerns), 8*lineBytes)))
	}
	lines := []string{who + " asks: " + strings.TrimSpace(ask.Text)}
	for _, field := range ask.Fields {
		lines = append(lines, forms.Describe(field))
	}
	return Safe(strings.Join(lines, "\n  "))
}

// Patch makes a patch safe for a screen, and colours it.
func Patch(screen io.Writer, patch string) string {
	var text strings.Builder
	colour := paletteFor(screen)
	for line := range strings.Lines(Safe(patch)) {
		if shade := map[byte]string{'+': green, '-': red, '@': dim, 'd': bold}[line[0]]; shade != "" {
			line = colour.paint(shade, strings.TrimSuffix(line, "\n")) + "\n"
		}
		text.WriteString(line)
	}
	return text.String()
}
