//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestChatNeedsATerminal(t *testing.T) {
	cmd := newTerminal(t, "").command("chat")
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != exitUsage || !strings.Contains(string(output), "orkas run") {
		t.Errorf("%v: %s", cmd.ProcessState, output)
	}
}

func TestChatKeepsEachLineOnceInTheScrollback(t *testing.T) {
	t.Parallel()
	var lines []string
	for i := range 70 {
		lines = append(lines, fmt.Sprint("第 ", i, " 行"))
	}
	tm := newTerminal(t, "when Count\nexpect Count\\nto\\nseventy\nsay "+strings.Join(lines, `\n`)+`\n\e[2J\e[3Jend`+"\nwhen Elsewhere\nsay Heard.")
	w := tm.chat()
	w.types("Count\n" + pasted("to\r\nseventy") + "\r")
	w.sees(`^\\x1b\[2J\\x1b\[3Jend$`)
	tm.run("run", "-c", "Elsewhere")
	w.sees(`^you\nElsewhere\n\ncommander\nHeard\.$`)
	w.idle()
	w.types("中文")
	w.sees("^> 中文$")
	if !eventually(func() bool { w.mu.Lock(); defer w.mu.Unlock(); return w.emulator.CursorPosition().X == 6 }) {
		t.Error("the cursor is not after the input")
	}
	w.types(keyCtrlC)
	w.leave()
	w.showsOnce(append(lines, "seventy", "Heard.")...)

	w = tm.chat("-c")
	w.sees("^Heard")
	w.showsOnce(lines...)
}

func TestChatHistoryComesFromTheJournal(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "when Use\nsay OK.")
	tm.run("run", "Use "+testKey)
	w := tm.chat()
	if !eventually(func() bool { w.types(keyUp); return strings.Contains(w.text(), "> Use [the value of OPENAI_API_KEY") }) {
		t.Fatal(w.text())
	}
}

func TestChatFollowsWhatSyncBrings(t *testing.T) {
	t.Parallel()
	g := newSyncGroup(t, `
when Start
  say Begun.
when Split
  call dispatch_to {"to":"coder","message":"Job"}
then
  say Noted.
when Job
  say Did it.
when Dawdle
  hold never
when
  say Noted.`, 2)
	a, b := g.devices[0], g.devices[1]
	a.run("run", "Start")
	id := a.ids()[0]
	syncs(a, b)
	w := b.chat("--conversation", id)
	w.types("Split\r")
	w.sees("^Noted")
	w.idle()
	a.run("run", "-c", "Apart")
	syncs(a, b)
	w.sees("^Apart$")
	w.types("/status\r")
	if w.sees("commander used"); strings.Contains(w.text(), "coder used") {
		t.Errorf("it still counts the history that moved to a fork:\n%s", w.text())
	}

	a.run("run", "--conversation", id, "--detach", "Dawdle")
	a.awaitHeld("never")
	syncs(a, b)
	w.sees("^interrupted · /resume")
}

func TestChatSteersStopsAndRetries(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, `
when Split
  call dispatch_to {"to":"coder","message":"Job one"}
  call dispatch_to {"to":"writer","message":"Job two"}
when Job one
  hold one
  say One.
when Faster
  say Hurried.
when Job two
  hold two
  say Two.
when Dawdle
  hold never
when Teach
  call hand_off_to {"to":"tutor","message":"Sums"}
when Sums
  say Two and two?
when
  say Noted.`)
	w := tm.chat()
	w.types("Split\r")
	w.sees(`^. coder#1 \d+s thinking\n. writer#2 \d+s thinking$`)
	tm.awaitHeld("one")
	w.types("@cod\tFaster\r")
	w.sees("^you → coder#1\n@coder Faster$")
	tm.model.Release("one")
	w.sees("coder#1 → commander: Hurried")
	w.types("/stop 2\r")
	w.sees("writer#2 failed: the user stopped it")
	w.idle()
	tm.model.Release("two")
	w.types("/ret\twriter#2\r")
	w.sees("^Noted")
	w.types("/status\r")
	w.sees(`writer#2 done: Job two Two\.`)

	w.types("Dawdle\r")
	tm.awaitHeld("never")
	w.types(keyEsc)
	w.sees("stopped: the user stopped it")
	w.types("/model nowhere\r")
	w.sees("names no provider")
	w.types("/new\rTeach\r")
	w.sees("^tutor has the floor")
	if ids := strings.Count(tm.run("list", "--json"), `"id"`); ids != 2 {
		t.Errorf("%d conversations", ids)
	}
	w.idle()
	tm.run("delete")
	w.types("Four\r")
	w.sees(`has been deleted(?s:.*)^> Four$`)
}

func TestChatApprovesOnlyByChoice(t *testing.T) {
	t.Parallel()
	command := "rm -r keep # " + strings.Repeat("and on ", 12000) + "the end"
	tm := newTerminal(t, `
when Clean
  call bash {"command":"`+command+`"}
then
  expect denied
  call bash {"command":"rm -r keep"}
then
  call bash {"command":"rm -r other"}
then
  say Cleaned.`)
	for _, name := range []string{"keep", "other"} {
		if err := os.Mkdir(filepath.Join(tm.dir, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	w := tm.chat()
	w.types("Clean\r")
	w.sees(`│ .*end$(?s:.*)Scroll up(?s:.*)confirms`)
	if shown := strings.Count(w.text(), " on"); shown < 12000 {
		t.Errorf("only %d parts of the command are shown", shown)
	}
	w.types("@")
	w.sees("clear it with Ctrl-C")
	time.Sleep(time.Second) // long enough for the arrows to work again
	w.types(keyDown + "\r")
	w.sees("^> @analyst$")
	w.types(keyCtrlC + "\r\t\ry\r" + pasted("yes") + "\r" + pasted(keyDown+"\r") + keyCtrlC + keyDown + "\r/status\r")
	w.sees(`typing does not answer(?s:.*)commander used(?s:.*)confirms`)
	if strings.Contains(tm.run("replay", "--json"), `"kind":"approval"`) {
		t.Fatalf("the request was answered:\n%s", w.text())
	}
	w.types(keyUp + "\r")
	w.sees(`│ rm -r keep$(?s:.*)confirms`)
	w.types(keyDown + "\r")
	w.sees(`│ rm -r other$`)
	tm.run("deny")
	w.sees("^Cleaned")
	w.idle()
	if left, _ := os.ReadDir(tm.dir); len(left) != 1 || left[0].Name() != "other" {
		t.Errorf("left: %v", left)
	}
}

func TestChatShowsAQuestionBesideARequest(t *testing.T) {
	t.Parallel()
	for first, second := range map[string]string{"asker": "remover", "remover": "asker"} {
		tm := newTerminal(t, `
when Go
  call dispatch_to {"to":"coder","message":"Ask."}
  call dispatch_to {"to":"analyst","message":"Remove."}
then
  say Finished.
when Ask.
  hold asker
  call ask_user {"question":"Shall I publish it?"}
then
  expect later
  say Asked.
when Remove.
  hold remover
  call bash {"command":"mkdir old; rm -r old"}
then
  say Removed.`)
		w := tm.chat()
		w.types("Go\r")
		tm.model.Release(first)
		w.sees("Allow request|waits for your answer")
		tm.model.Release(second)
		w.sees(`Shall I publish it(?s:.*)^coder#1 takes a message as its answer\nAllow request.*confirms(?s:.*)^1 more waiting`)
		w.types(keyDown + "\r")
		w.sees("coder#1 waits for your answer")
		w.types("later\r")
		w.sees("^Finished")
	}
}

func TestChatFillsInAForm(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, `
when Book
  call ask_user {"question":"Where to?","fields":["city",{"name":"nights","type":"number"},{"name":"class","options":["first","second"]}]}
then
  expect {"city":"/Rome","nights":3,"class":"second"}
  call ask_user {"question":"Who?","fields":["name","age"]}
then
  call ask_user {"question":"Sure?"}
then
  expect yes
  say Booked.`)
	w := tm.chat()
	w.types("Book\r")
	w.sees("1/3 city")
	w.types("/Rome\rsome\r")
	w.sees("nights must be a number")
	w.types(keyCtrlC + "3\r" + keyDown + "\r")
	w.sees("1/2 name")
	tm.run("run", "-c", "--detach", "name=A, age=3")
	w.sees("commander waits for your answer")
	w.types("yes\r")
	w.sees("^Booked")
	w.showsOnce("nights: 3", "name: A")
}

func TestChatOutlivesItsHostAndResumesOnlyWhatItWatched(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "when First\nhold first\nsay One.\nwhen Second\nhold second\nsay Two.")
	w := tm.chat()
	w.types("First\r")
	w.sees("thinking")
	tm.awaitHeld("first")
	tm.crashHost()
	w.sees("turn 1 resumed")
	tm.model.Release("first")
	w.sees("^One")
	w.idle()
	w.showsOnce("First", "One.")

	w.types("Second\r")
	tm.awaitHeld("second")
	w.leave()
	tm.crashHost()
	tm.model.Release("second")
	asked := len(tm.model.Requests())
	w = tm.chat("--continue", "--approve", "all")
	w.sees("^interrupted")
	w.leave()
	if status := tm.run("status"); len(tm.model.Requests()) != asked || !strings.Contains(status, "interrupted") {
		t.Fatalf("opening the conversation carried it on:\n%s", status)
	}
	w = tm.chat("--continue")
	w.types("/resume\r")
	w.sees("^Two")
}

func TestChatAttachesDiffsAndUndoes(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(t.TempDir(), "my notes.txt")
	if err := os.WriteFile(outside, []byte("seven"), 0o600); err != nil {
		t.Fatal(err)
	}
	tm := newTerminal(t, `
when Copy
  call read_file {"path":"`+outside+`"}
then
  expect seven
  call write_file {"path":"copy.txt","content":"seven\u001b[2J\n"}
then
  say Copied.`)
	w := tm.chat()
	w.types("/attach " + pasted("'"+outside+"'") + "\rCopy\r")
	w.sees("copy.txt added")
	w.idle()
	w.types("/diff\r/undo\r")
	w.sees(`^\+seven\\x1b\[2J$(?s:.*)Undid turn 1`)
	if _, err := os.Stat(filepath.Join(tm.dir, "copy.txt")); err == nil {
		t.Error("copy.txt is still there")
	}
}

func TestChatKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	w := newTerminal(t, "when Look\ncall bash {\"command\":\"true\"}\nthen\nsay Looked.").chat("--budget-tokens", "5")
	w.types("Look\r")
	w.sees(`budget(?s:.*)^interrupted`)
}
