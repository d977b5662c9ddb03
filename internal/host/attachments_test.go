//go:build linux

package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
)

func TestAForkKeepsItsDroppedFilesWhenTheOriginalGoes(t *testing.T) {
	original, fork := events.NewID(), events.NewID()
	r := newWorld(t, "when hello\nsay Hello.").start(Options{})
	for _, name := range []string{"a/sent.txt", "b/unsent.txt"} {
		path := filepath.Join(r.home.Attachments(original), name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(name), 0o600))
	}
	terminal := r.terminal()
	terminal.Attachments = []string{filepath.Join(r.home.Attachments(original), "a/sent.txt")}
	turn := r.client.Turn(control.Listing{ID: original}, terminal)
	must(t, turn.Send(r.ctx, client.Message{Text: "hello" + strings.Repeat(" long enough for a blob", 3000)}))
	r.wait(turn)
	_, err := client.Call(r.ctx, r.client, control.Fork, control.Branching{Conversation: original, As: fork})
	must(t, err)
	_, err = client.Call(r.ctx, r.client, control.Delete, original)
	must(t, err)

	var named []string
	for _, e := range r.history(fork) {
		must(t, e.Unseal(r.journal.Blob))
		named = append(named, e.Data.Attachments...)
	}
	kept, _ := filepath.Glob(filepath.Join(r.home.Attachments(fork), "*", "*"))
	if len(kept) != 1 || len(named) == 0 || named[0] != kept[0] {
		t.Fatalf("the fork names %q, and has %q", named, kept)
	}
	if content, err := os.ReadFile(kept[0]); string(content) != "a/sent.txt" {
		t.Errorf("read %q: %v", content, err)
	}
}
