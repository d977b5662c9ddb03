//go:build linux

package main

import (
	"io"
	"os/exec"
	"strings"
	"testing"
)

func TestACredentialInAStoredURLIsNotShown(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "")
	tm.prepare(gitTools + "publish")
	for kind, folder := range map[string]string{"pkg": "packages", "market": "marketplaces/clones"} {
		tm.run(kind, "add", "kit")
		tm.prepare(`sed -i 's|"url": "[^"]*"|"url": "https://hunter2:hunter2@host.invalid/kit?t=hunter2"|' $ORKAS_HOME/` + folder + "/registry.json")
		if shown := tm.run(kind, "list") + tm.run(kind, "list", "--json"); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "https://host.invalid/kit") {
			t.Error(shown)
		}
	}
}

func TestPackageDependenciesAreAskedAboutOnce(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "")
	commit := func(line string) {
		git := exec.Command("sh", "-ec", "mkdir -p kit; cd kit; "+line+"; git init -q; git add -A; git -c user.name=a -c user.email=a@localhost commit -qm change")
		git.Dir, git.Env = tm.dir, tm.env
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	commit("echo A kit. > SKILL.md; touch requirements.txt")
	add, keyboard, await := tm.onScreen("pkg", "add", "kit")
	await(`outside the sandbox(?s:.*)pip install(?s:.*)Install them\?`)
	_, _ = io.WriteString(keyboard, "n\n")
	await("Added kit")
	_ = add.Wait()
	commit("touch more")
	update, _, await := tm.onScreen("pkg", "update")
	await("Updated kit")
	if err := update.Wait(); err != nil || !strings.Contains(tm.run("pkg", "list"), "declined") {
		t.Errorf("%v: %s", err, tm.run("pkg", "list"))
	}
}
