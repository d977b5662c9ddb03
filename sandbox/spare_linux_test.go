package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// spareIn waits for the shell that is started ahead in a workspace, after a command.
func spareIn(x turn, workspace string) (pid int) {
	x.Helper()
	x.can("true")
	eventually(x, "a spare shell started", func() bool {
		names, _ := filepath.Glob("/proc/[0-9]*")
		for _, name := range names {
			line, _ := os.ReadFile(name + "/cmdline")
			if dir, _ := os.Readlink(name + "/cwd"); dir == workspace && strings.Contains(string(line), spareLine) {
				pid, _ = strconv.Atoi(filepath.Base(name))
			}
		}
		return pid != 0
	})
	return pid
}

func TestASpareShellRunsACommandAsBashDoes(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		x := w.turn()
		for _, line := range []string{
			"", "# only a comment", "  echo 'two  spaces'\\ ", "echo $0 $# $? $SECONDS", "cat; readlink /proc/self/fd/0; ls /proc/self/fd",
			"set -e; false; echo no", "set -e; false && true", "trap 'echo failed' ERR; false", "trap 'echo bye' EXIT; exit 4", "return 3",
			"echo 1\nno-such-program\necho $LINENO", "echo ${unset?}; echo no", "echo $((1/0))\necho on", "shopt -s extglob\necho su!(x)",
			"cat <<E\n é \\\\ 中\tunended", "echo '\x01\x7f' | od -c", `echo "$BASH_EXECUTION_STRING"`, "sleep 0.01 & wait; jobs",
			"printf %s " + strings.Repeat("é", maxSpareBytes) + " | wc -c",
		} {
			bash := exec.Command("bash", "-c", line)
			bash.Dir, bash.Env = w.work, w.environ
			want, _ := bash.CombinedOutput()
			spareIn(x, w.work)
			if got := x.do(Command{Line: line}); got.Output != string(want) || got.ExitCode != bash.ProcessState.ExitCode() || !got.Quiet {
				t.Errorf("%.60q: got %+v, want %q and %v", line, got, want, bash.ProcessState)
			}
		}
	})
}

func TestASpareShellIsUsedOnlyByItsOwnCellAndIsNotMissed(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		x := w.turn()
		const isSpare = `grep -q 'BASH_EXECUTION_STRIN[G]' /proc/$$/cmdline; exit`
		spareIn(x, w.work)
		x.can(isSpare)
		spareIn(x, w.work)
		x.expect(false, Access{Network: true}, isSpare)
		x.Close()

		x = w.turn()
		pid := spareIn(x, w.work)
		gone := func() bool { return syscall.Kill(pid, 0) != nil }
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		eventually(t, "the killed shell went", gone)
		if got := x.do(Command{Line: "echo still"}); got.Output != "still\n" {
			t.Errorf("after the spare was killed: %+v", got)
		}
		pid = spareIn(x, w.work)
		x.Close()
		eventually(t, "the spare ended with its turn", gone)
	})
}

func TestSetsidDetachesThoughAShellIsSpare(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		x := w.turn()
		spareIn(x, w.work)
		if got := x.do(Command{Line: "setsid sleep 600", Timeout: 5 * time.Second}); got.TimedOut || got.ExitCode != 0 {
			t.Errorf("got %+v", got)
		}
	})
}
