//go:build linux && live

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// liveTerminal has a home of its own, and the model that the caller's environment names.
func liveTerminal(t *testing.T) *terminal {
	if os.Getenv("ORKAS_MODEL") == "" {
		t.Fatal("set ORKAS_MODEL to provider/model, and that provider's key or endpoint")
	}
	tm := &terminal{t: t, dir: t.TempDir(), env: append(os.Environ(), "ORKAS_HOME="+t.TempDir())}
	t.Cleanup(func() {
		transcript, _ := tm.command("replay").CombinedOutput()
		t.Logf("\n%s", transcript)
		tm.run("host", "stop")
	})
	return tm
}

// The tests ask more and more of the model; a small one may pass only the first.

func TestLiveAnswers(t *testing.T) {
	tm := liveTerminal(t)
	if answer := tm.run("run", "What is the capital of France?"); !strings.Contains(answer, "Paris") {
		t.Errorf("the answer is %q", answer)
	}
	if status := tm.run("status", "--json"); strings.Contains(status, `"output_tokens":0`) {
		t.Errorf("no usage was recorded: %s", status)
	}
}

func TestLiveUsesATool(t *testing.T) {
	tm := liveTerminal(t)
	if err := os.WriteFile(filepath.Join(tm.dir, "note.txt"), []byte("The password is marzipan.\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if answer := tm.run("run", "Read the file note.txt and tell me the password in it."); !strings.Contains(answer, "marzipan") {
		t.Errorf("the answer is %q", answer)
	}
}

func TestLiveDelegates(t *testing.T) {
	tm := liveTerminal(t)
	tm.run("run", "Dispatch the coder agent to create the file hello.txt with the word hello in it.")
	content, _ := os.ReadFile(filepath.Join(tm.dir, "hello.txt"))
	if status := tm.run("status", "--json"); !strings.Contains(status, `"assignee":"coder","status":"done"`) || !strings.Contains(string(content), "hello") {
		t.Errorf("hello.txt holds %q, and the status is %s", content, status)
	}
}
