//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"orkas/internal/scripted"
)

// terminal runs the binary in one home and workspace.
type terminal struct {
	t     testing.TB
	home  string
	model *scripted.Server
	dir   string
	env   []string
}

func newTerminal(t testing.TB, script string) *terminal {
	server, err := scripted.Start(script)
	if err != nil {
		t.Fatal(err)
	}
	work := t.TempDir()
	t.Cleanup(func() {
		if err := errors.Join(stopHost(work), server.Close()); err != nil {
			t.Error(err)
		}
	})
	return &terminal{t: t, home: filepath.Join(work, "home"), model: server, dir: t.TempDir(), env: environment(work, server.URL)}
}

func (tm *terminal) command(args ...string) *exec.Cmd {
	cmd := exec.Command(program(tm.t), args...)
	cmd.Dir, cmd.Env = tm.dir, tm.env
	return cmd
}

func (tm *terminal) run(args ...string) string {
	tm.t.Helper()
	cmd := tm.command(args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		tm.t.Fatalf("orkas %v: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// hostPID fails the test if no host runs.
func (tm *terminal) hostPID() int {
	tm.t.Helper()
	pid := int(gjson.Get(tm.run("host", "status", "--json"), "pid").Int())
	if pid <= 0 {
		tm.t.Fatal("no host is running")
	}
	return pid
}

// background is a command that stays until it is interrupted.
type background struct {
	*exec.Cmd
	stdout, stderr *bufio.Reader
}

func (tm *terminal) start(args ...string) *background {
	cmd := tm.command(args...)
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		tm.t.Fatal(err)
	}
	watchdog := time.AfterFunc(10*time.Minute+*soak, func() { _ = cmd.Process.Kill() })
	tm.t.Cleanup(func() {
		watchdog.Stop()
		_, _ = cmd.Process.Kill(), cmd.Wait()
	})
	return &background{cmd, bufio.NewReader(stdout), bufio.NewReader(stderr)}
}

// finish reads that many lines, interrupts the command, and returns all that it printed.
func (b *background) finish(t *testing.T, lines int) string {
	t.Helper()
	var output strings.Builder
	for range lines {
		line, _ := b.stdout.ReadString('\n')
		output.WriteString(line)
	}
	_ = b.Process.Signal(os.Interrupt)
	_, _ = io.Copy(&output, b.stdout)
	if err := b.Wait(); err != nil {
		t.Errorf("%v: %v", b.Args, err)
	}
	return strings.TrimSpace(output.String())
}
