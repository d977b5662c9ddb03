//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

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

// BenchmarkColdStartWithSkills times a run of one request that has to start its host.
func BenchmarkColdStartWithSkills(b *testing.B) {
	for _, skills := range []int{0, 500} {
		b.Run(fmt.Sprint(skills), func(b *testing.B) {
			tm := newTerminal(b, "when go\nsay Done.")
			for i := range skills {
				dir := filepath.Join(tm.home, "skills", fmt.Sprint("skill-", i))
				text := "---\ndescription: " + strings.Repeat("a long description ", 15) + "\n---\n" + strings.Repeat("A line of the body.\n", 400)
				if err := cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o600)); err != nil {
					b.Fatal(err)
				}
			}
			for b.Loop() {
				tm.run("run", "go")
				b.StopTimer()
				tm.run("host", "stop")
				b.StartTimer()
			}
		})
	}
}
