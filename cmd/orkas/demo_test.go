//go:build linux

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDemoOpensOnATurnAndLeavesNothing(t *testing.T) {
	t.Parallel()
	tm, temp := newTerminal(t, ""), t.TempDir()
	tm.env = append(tm.env, "TMPDIR="+temp)
	demo := tm.start("demo", "--no-open")
	url, _ := demo.stdout.ReadString('\n')
	_, conversation, named := strings.Cut(strings.TrimSpace(url), "#")
	if !named {
		t.Fatalf("it printed %q", url)
	}
	homes, _ := filepath.Glob(filepath.Join(temp, "*", "home"))
	if len(homes) != 1 {
		t.Fatalf("homes: %v", homes)
	}
	inside := *tm
	inside.env = append(slices.Clone(tm.env), "ORKAS_HOME="+homes[0])
	if listed := inside.run("status", "--json", conversation); !strings.Contains(listed, `"model":"demo/scripted"`) {
		t.Errorf("the demo's home has %s", listed)
	}
	demo.finish(t, 0)
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	if _, err := os.Stat(tm.home); err == nil || len(tm.model.Requests()) > 0 {
		t.Error("the user's own home or model was used")
	}
}
