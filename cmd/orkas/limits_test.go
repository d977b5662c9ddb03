//go:build linux

package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"orkas/internal/testbinary"
)

var (
	memoryCap  = flag.Int("cap", 400, "the MiB of memory that each process may map in the tests of limits")
	slowLimits = flag.Bool("slow-limits", false, "also try the limits that take long to reach")
)

// TestLimitScripts runs testdata/limits/*.txtar. Lines marked [slow] need -slow-limits.
func TestLimitScripts(t *testing.T) {
	runScripts(t, "testdata/limits", "PATH="+filepath.Dir(program(t))+":"+filepath.Dir(binary)+":"+os.Getenv("PATH"))
}

func TestLimitsAreTriedUnderTheCap(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "")
	tm.run("list")
	var got unix.Rlimit
	err := unix.Prlimit(tm.hostPID(), unix.RLIMIT_DATA, nil, &got)
	if err != nil || got.Max != uint64(*memoryCap)<<20 {
		t.Errorf("the host may map %d bytes: %v", got.Max, err)
	}
}

// program is the orkas that a test runs. If the test's name starts with TestLimit, that
// and every process it starts are under the memory cap, which counts private address space.
func program(t testing.TB) string {
	if !strings.HasPrefix(t.Name(), "TestLimit") {
		return binary
	}
	if testbinary.Race() {
		t.Skip("the race detector needs more memory than the cap")
	}
	return cappedBinary()
}

func cappedBinary() string { return filepath.Join(filepath.Dir(binary), "capped", "orkas") }

func writeCappedBinary() {
	_ = os.Mkdir(filepath.Dir(cappedBinary()), 0o700)
	script := fmt.Sprintf("#!/bin/sh\nulimit -d %d\nexec '%s' \"$@\"\n", *memoryCap<<10, binary)
	if err := os.WriteFile(cappedBinary(), []byte(script), 0o700); err != nil {
		log.Panic(err)
	}
}

// slowLimit skips a test whose limit takes long to reach, which `make torture` runs.
func slowLimit(t *testing.T) {
	if !*slowLimits {
		t.Skip("needs -slow-limits")
	}
}

// refuses runs a command that must fail with a message that has want.
func (tm *terminal) refuses(want string, args ...string) {
	tm.t.Helper()
	if output, err := tm.command(args...).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
		tm.t.Errorf("orkas %.200q: %v, without %q in:\n%.2000s", args, err, want, output)
	}
}

// prints runs a command that must succeed with output that has want.
func (tm *terminal) prints(want string, args ...string) {
	tm.t.Helper()
	if output, err := tm.command(args...).CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
		tm.t.Errorf("orkas %.200q: %v, without %q in:\n%.2000s", args, err, want, output)
	}
}

// keepsItsHost starts the host, and checks at the end of the test that no other has taken its place.
func (tm *terminal) keepsItsHost() {
	tm.run("list")
	before := tm.hostPID()
	tm.t.Cleanup(func() {
		if tm.run("list"); tm.hostPID() != before {
			tm.t.Error("the host has ended")
		}
	})
}
