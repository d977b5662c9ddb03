//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// prepare runs a shell script in the workspace.
func (tm *terminal) prepare(script string) string {
	tm.t.Helper()
	shell := exec.Command("sh", "-ec", script)
	shell.Dir, shell.Env = tm.dir, tm.env
	output, err := shell.CombinedOutput()
	if err != nil {
		tm.t.Fatalf("%.500s: %v: %.2000s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func withPuppet(t *testing.T) *terminal {
	t.Parallel()
	installPuppet(t)
	tm := newTerminal(t, "")
	tm.keepsItsHost()
	tm.run("external", "add", "pup", "--", "puppet")
	return tm
}

func askPuppet(orders string) []string {
	return []string{"run", "--approve", "all", "--agent", "pup", orders}
}

func TestLimitOfAnExternalAgentsMessage(t *testing.T) {
	tm := withPuppet(t)
	for _, cli := range []string{"acp", "claude", "codex"} {
		tm.run("external", "add", "loud-"+cli, "--cli", cli, "--", "sh", "-c", "cat /dev/zero")
		tm.refuses("it sent a message of more than 10 MiB", "run", "--approve", "all", "--agent", "loud-"+cli, "go")
	}
	tm.prints("Still here.", askPuppet("say Still here.")...)
}

func TestLimitOfAMessageToTheBridge(t *testing.T) {
	tm := withPuppet(t)
	tm.prepare(`mkdir -p $ORKAS_HOME/skills/one; echo A skill. > $ORKAS_HOME/skills/one/SKILL.md`)
	output := tm.run(askPuppet(`run orkas bridge $FOLDER < /dev/zero / mcp tools/list {}`)...)
	if !strings.Contains(output, `"name":"skill"`) || !strings.Contains(tm.run("replay", "--json"), "more than 10 MiB") {
		t.Error(output)
	}
}

func TestLimitOfAnExternalAgentsKeptText(t *testing.T) {
	tm := withPuppet(t)
	output := tm.run(askPuppet("brood 6 / rant 2")...)
	if len(output) < 4<<20 || len(output) > 4<<20+100 || !strings.HasSuffix(output, "[cut at 4 MiB]") {
		t.Errorf("%d bytes are kept, which end in %q", len(output), output[max(0, len(output)-100):])
	}
	if all := tm.run("replay", "--full"); len(all) > 8<<20+10_000 || strings.Count(all, "[cut at 4 MiB]") != 2 {
		t.Errorf("%d bytes of text and reasoning are kept", len(all))
	}
}

func TestLimitOfAnExternalAgentsPace(t *testing.T) {
	slowLimit(t)
	withPuppet(t).prints("Still here.", askPuppet("brood 600 / say Still here.")...)
}

func TestLimitOfAnExternalAgentsContext(t *testing.T) {
	tm := withPuppet(t)
	tm.run(askPuppet("say Begun.")...)
	for range 8 {
		tm.run(append(askPuppet("say "+strings.Repeat("x", 50<<10)), "--continue")...)
	}
	if size, _ := strconv.Atoi(tm.run(append(askPuppet("measure"), "--continue")...)); size < 16<<10 || size > 140<<10 {
		t.Errorf("the prompt has %d bytes", size)
	}
}

func TestLimitOfAHandshake(t *testing.T) {
	slowLimit(t)
	tm := withPuppet(t)
	tm.run("external", "add", "mute", "--", "sleep", "600")
	var both sync.WaitGroup
	both.Go(func() { tm.refuses("did not answer in 2m0s", "run", "--approve", "all", "--agent", "mute", "go") })
	tm.refuses("did not answer within 2m0s", "mcp", "add", "mute", "--", "sleep", "600")
	both.Wait()
}

func TestLimitsOfWhatConsentCovers(t *testing.T) {
	tm := withPuppet(t)
	tm.prepare("mkdir -p .claude/hooks; truncate -s 16G .claude/hooks/huge")
	tm.refuses("20000 files, 256 MiB", askPuppet("say Started.")...)
	tm.refuses("20000 files, 256 MiB", "external", "allow", "pup")
	if *slowLimits {
		tm.prepare("rm .claude/hooks/huge; cd .claude/hooks; seq 20001 | xargs touch")
		tm.refuses("20000 files, 256 MiB", askPuppet("say Started.")...)
	}
	tm.prepare("rm -r .claude")
	tm.prints("Started.", askPuppet("say Started.")...)
}

func TestLimitOfAnEditorsLine(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "when hello\nsay Hi.")
	tm.keepsItsHost()
	output := tm.prepare(fmt.Sprintf("'%s' acp < /dev/zero || echo status $?", program(t)))
	if !strings.Contains(output, "line of JSON over 10 MiB") || !strings.HasSuffix(output, "status 1") {
		t.Error(output)
	}
	e := startEditor(tm).open("")
	e.ends(e.prompt("hello"), "end_turn")
	_ = e.input.Close()
	if err := e.exit(); err != nil {
		t.Error(err)
	}
}

func TestLimitsOfAnEditorsPrompt(t *testing.T) {
	e := newEditor(t, "when hello\nsay Hi.")
	e.keepsItsHost()
	e.want(e.reply(e.prompt(strings.Repeat("x", 9<<20))), "error.message", "8 MiB")
	outside := t.TempDir()
	e.prepare("cd '" + outside + "'; seq 0 100 | xargs touch")
	link := `{"type":"resource_link","name":"#","uri":"file://` + outside + `/#"}`
	e.want(e.reply(e.prompt("hello", numbered(101, link))), "error.message", "at most 100 files")
	e.ends(e.prompt("hello", numbered(100, link)), "end_turn")
}
