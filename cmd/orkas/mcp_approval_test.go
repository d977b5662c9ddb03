//go:build linux

package main

import (
	"strings"
	"testing"
)

// notesTerminal has one connector, which the commander calls twice for "Twice".
func notesTerminal(t *testing.T) *terminal {
	stub, _ := stubAndBrowser(t)
	tm := newTerminal(t, `when Twice
call mcp__custom_notes__echo {}
then
expect echo got
call mcp__custom_notes__echo {"again":true}
then
expect echo got
say Done.`)
	tm.run("mcp", "add", "notes", "-e", "LOG="+t.TempDir()+"/log", "--", stub, "stub", "plain")
	return tm
}

func TestAConnectorIsAllowedAtRunsPrompt(t *testing.T) {
	t.Parallel()
	tm := notesTerminal(t)
	for _, answer := range []string{"y", "Always"} {
		w := tm.window("run", "Twice")
		w.sees(`For this \[r\]un, \[a\]lways, or \[d\]eny:`)
		w.types(answer + "\r")
		w.sees(`^Done\.`)
		if err := w.cmd.Wait(); err != nil {
			t.Fatal(err)
		}
		if allowed := tm.run("permission", "list"); strings.Contains(allowed, "custom_notes") != (answer == "Always") {
			t.Errorf("after %q the permissions are %q", answer, allowed)
		}
	}
	tm.run("run", "Twice")
}

func TestAConnectorIsAlwaysAllowedInTheChat(t *testing.T) {
	t.Parallel()
	tm := notesTerminal(t)
	w := tm.chat()
	w.types("Twice\r")
	w.sees(`confirms\n.*rest of this turn\n.*Always allow.*\n.*Deny`)
	w.types(keyDown + keyDown + "\r")
	w.sees(`^Done\.`)
	w.idle()
	tm.run("run", "Twice")
}
