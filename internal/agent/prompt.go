package agent

import (
	_ "embed"
	"fmt"
	"runtime"
	"strings"
	"time"
)

//go:embed common.md
var common string

// systemPrompt joins the parts of a system prompt and adds what every agent is told.
// It depends only on facts that hold for a whole turn, so that prompt caches hit.
func systemPrompt(brief Brief, parts []string) string {
	parts = append(parts, common,
		fmt.Sprintf("Workspace: %s\nPlatform: %s\nDate: %s", brief.Workspace, runtime.GOOS, brief.TurnStarted.Local().Format(time.DateOnly)))
	if brief.Instructions != "" {
		parts = append(parts, brief.Instructions)
	}
	parts = append(parts, brief.Notes...)
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}
