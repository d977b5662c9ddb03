//go:build linux

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite testdata/golden")

// TestPrompts holds each kind of request to a file, so that a change to a prompt or a tool shows in review.
func TestPrompts(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, `
when <transcript>
  say (the summary)
when commander
  times 1
  call dispatch_to {"to":"coder","message":"worker"}
then
  failfirst 1 413 too large
  say Done.
then
  say Done.
when worker
  say Done.`)
	if err := os.WriteFile(filepath.Join(tm.dir, "AGENTS.md"), []byte("Use tabs.\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	tm.run("run", "commander")
	requests := tm.model.Requests()
	for name, at := range map[string]int{"commander": 0, "worker": 1, "summary": 3, "compacted": 4} {
		var request struct {
			Messages []struct{ Role, Content string }
			Tools    []struct{ Function json.RawMessage }
		}
		if err := json.Unmarshal(requests[at].Body, &request); err != nil {
			t.Fatal(err)
		}
		if name == "compacted" {
			request.Messages, request.Tools = request.Messages[1:], nil
		}
		var text strings.Builder
		for _, m := range request.Messages {
			fmt.Fprintf(&text, "## %s\n%s\n\n", m.Role, m.Content)
		}
		for _, tool := range request.Tools {
			fmt.Fprintf(&text, "%s\n", tool.Function)
		}
		got := regexp.MustCompile(`Date: \d{4}-\d\d-\d\d`).ReplaceAllString(strings.ReplaceAll(text.String(), tm.dir, "/project"), "Date: today")
		path := filepath.Join("testdata", "golden", name+".txt")
		if *update {
			_ = os.WriteFile(path, []byte(got), 0o666)
		}
		if want, _ := os.ReadFile(path); got != string(want) {
			t.Errorf("%s differs; `go test ./cmd/orkas -run Prompts -update` rewrites it:\n%s", path, got)
		}
	}
}
