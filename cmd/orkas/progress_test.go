//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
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
	screen, device := openTerminal(t)
	cmd := tm.command("run", "go")
	cmd.Stdout, cmd.Stderr, cmd.Env = device, device, append(cmd.Env, "NO_COLOR=1")
	if err := errors.Join(cmd.Start(), device.Close()); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()

	var shown []byte
	await := func(pattern string) {
		for buffer := make([]byte, 4096); !regexp.MustCompile(pattern).Match(shown); {
			n, err := screen.Read(buffer)
			if shown = append(shown, buffer[:n]...); err != nil {
				t.Fatalf("the terminal never showed %s:\n%q", pattern, shown)
			}
		}
	}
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

func openTerminal(t *testing.T) (screen, device *os.File) {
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
