//go:build linux

package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/charmbracelet/x/vt"
	"golang.org/x/sys/unix"
)

const (
	keyUp    = "\x1b[A"
	keyDown  = "\x1b[B"
	keyEsc   = "\x1b[27u"
	keyCtrlC = "\x03"
	keyCtrlD = "\x04"
)

func pasted(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// window is a command in an emulated terminal of 60 by 20.
type window struct {
	*terminal
	cmd      *exec.Cmd
	keyboard *os.File

	mu       sync.Mutex
	emulator *vt.Emulator
}

func (tm *terminal) chat(args ...string) *window {
	w := tm.window(append([]string{"chat"}, args...)...)
	w.sees(`has the floor|interrupted`)
	return w
}

func (tm *terminal) window(args ...string) *window {
	screen, device := openTerminal(tm.t)
	w := &window{terminal: tm, cmd: tm.command(args...), keyboard: screen, emulator: vt.NewEmulator(60, 20)}
	w.cmd.Stdin, w.cmd.Stdout, w.cmd.Stderr, w.cmd.Env = device, device, device, append(w.cmd.Env, "TERM=xterm-256color")
	if err := errors.Join(unix.IoctlSetWinsize(int(device.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: 60, Row: 20}), w.cmd.Start(), device.Close()); err != nil {
		tm.t.Fatal(err)
	}
	tm.t.Cleanup(func() {
		_, _ = w.cmd.Process.Kill(), w.cmd.Wait()
		if text := w.text(); strings.Contains(text, "DATA RACE") {
			tm.t.Error(text)
		}
	})
	go func() { _, _ = io.Copy(screen, w.emulator) }() // its answers to queries
	go func() { _, _ = io.Copy(w, screen) }()
	return w
}

func (w *window) Write(output []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.emulator.Write(output)
}

// text is the scrollback and then the screen.
func (w *window) text() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var text strings.Builder
	for _, line := range w.emulator.Scrollback().Lines() {
		text.WriteString(line.String() + "\n")
	}
	return regexp.MustCompile(` +\n`).ReplaceAllString(text.String()+w.emulator.String()+"\n", "\n")
}

func (w *window) types(keys string) {
	w.t.Helper()
	if _, err := w.keyboard.WriteString(keys); err != nil {
		w.t.Fatal(err)
	}
}

func (w *window) sees(pattern string) {
	w.t.Helper()
	if want := regexp.MustCompile("(?m)" + pattern); !eventually(func() bool { return want.MatchString(w.text()) }) {
		w.t.Fatalf("the terminal never showed %s:\n%s", pattern, w.text())
	}
}

// idle waits until the frame is only an empty input.
func (w *window) idle() {
	w.t.Helper()
	w.sees(`^\n>\n\w+ has the floor · openai/`)
}

func (w *window) showsOnce(lines ...string) {
	w.t.Helper()
	for _, line := range lines {
		if text := w.text(); len(regexp.MustCompile("(?m)^"+regexp.QuoteMeta(line)+"$").FindAllString(text, -1)) != 1 {
			w.t.Fatalf("%q is not shown once:\n%s", line, text)
		}
	}
}

func (w *window) leave() {
	w.t.Helper()
	w.types(keyCtrlD)
	w.sees("orkas chat --conversation")
	if err := w.cmd.Wait(); err != nil {
		w.t.Fatalf("%v:\n%s", err, w.text())
	}
}

func (tm *terminal) awaitHeld(name string) {
	tm.t.Helper()
	if !eventually(func() bool { return tm.model.Holding(name) > 0 }) {
		tm.t.Fatalf("no request waits for %s", name)
	}
}

func (tm *terminal) crashHost() {
	tm.t.Helper()
	pid := tm.hostPID()
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil || !eventually(func() bool { return dead(strconv.Itoa(pid)) }) {
		tm.t.Fatalf("the host lives on: %v", err)
	}
}
