//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestRunShowsWhoIsDoingWhatOnATerminal(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, `
		when go
		call dispatch_to {"to":"coder","message":"ponder"}
		call dispatch_to {"to":"coder","message":"toil"}
		then
		say All \e[2Jdone.
		when ponder
		hold gate
		say Pondered.
		when toil
		call bash {"command":"until [ -e go ]; do sleep 0.01; done"}
		then
		say Toiled.`)
	cmd, _, await := tm.onScreen("run", "go")
	await(`commander \d+s waiting for the team\r\n. coder#1 \d+s thinking\r\n. coder#2 \d+s bash until`)
	tm.model.Release("gate")
	if err := os.WriteFile(tm.dir+"/go", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	await(`\x1b\[JAll \\x1b\[2Jdone\.\r\n$`)
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestAPersonAnswersOnTheTerminal(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, `
		when go
		call ask_user {"question":"How many?","fields":[{"name":"count","type":"number"}]}
		then
		expect {"count":2}
		call bash {"command":"mkdir -p a; rm -r a # \u001b[2J"}
		call bash {"command":"mkdir -p a; rm -r a; touch again"}
		call bash {"command":"mkdir -p b; rm -r b"}
		then
		expect that was denied
		say Done.`)
	cmd, keyboard, await := tm.onScreen("run", "go")
	for _, step := range [][2]string{
		{`commander asks: How many\?\r\n  count \(number\)\r\ncount: $`, "some"}, {`must be a number.*\r\ncount: $`, "2"},
		{`rm -r a # \\x1b\[2J\r\n.*\r\nAllow it\? .*: $`, "r"}, {`│ mkdir -p b; rm -r b\r\n.*\r\nAllow it\? .*: $`, "d"},
	} {
		await(step[0])
		fmt.Fprintln(keyboard, step[1])
	}
	await(`Done\.\r\n$`)
	if _, err := os.Stat(tm.dir + "/again"); errors.Join(err, cmd.Wait()) != nil {
		t.Error(err)
	}
}

// onScreen starts orkas on a terminal. await reads that until all it has shown matches a pattern.
func (tm *terminal) onScreen(args ...string) (cmd *exec.Cmd, keyboard io.Writer, await func(pattern string)) {
	screen, device := openTerminal(tm.t)
	cmd = tm.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = device, device, device, append(cmd.Env, "NO_COLOR=1")
	if err := errors.Join(cmd.Start(), device.Close()); err != nil {
		tm.t.Fatal(err)
	}
	deadline := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	tm.t.Cleanup(func() { deadline.Stop() })
	var shown []byte
	return cmd, screen, func(pattern string) {
		for buffer := make([]byte, 4096); !regexp.MustCompile(pattern).Match(shown); {
			n, err := screen.Read(buffer)
			if shown = append(shown, buffer[:n]...); err != nil {
				tm.t.Fatalf("the terminal never showed %s:\n%q", pattern, shown)
			}
		}
	}
}

func openTerminal(t testing.TB) (screen, device *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = screen.Close() })
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	if err = errors.Join(err, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)); err == nil {
		device, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return screen, device
}
