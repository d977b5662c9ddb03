package launcher

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func shell(line string) Program {
	return Program{Argv: []string{"sh", "-c", line}, Environ: os.Environ()}
}

// brood prints the ids of a child, of one in a session of its own, and of that one's child with an empty environment.
const brood = `trap '' TERM; sleep 600 & echo $!; setsid sh -c 'echo $$; env -i sleep 600 & echo $!; wait' & wait`

func TestMain(m *testing.M) {
	if os.Getenv("PLAY_HOST") != "" {
		p, _ := Start(shell(brood))
		_, _ = io.Copy(os.Stdout, p.Stdout)
		return
	}
	m.Run()
}

func readBrood(t *testing.T, output io.Reader) (pids [3]int) {
	t.Helper()
	if _, err := fmt.Fscan(bufio.NewReader(output), &pids[0], &pids[1], &pids[2]); err != nil {
		t.Fatal(err)
	}
	return pids
}

func awaitDeath(t *testing.T, pids [3]int) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for _, pid := range pids {
		for ; ; time.Sleep(5 * time.Millisecond) {
			if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err != nil || strings.Contains(string(stat), ") Z ") {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("left behind: %s", stat)
			}
		}
	}
}

func TestStopEndsAProgramThatIgnoresEOFAndTERM(t *testing.T) {
	p, err := Start(shell(brood))
	if err != nil {
		t.Fatal(err)
	}
	pids := readBrood(t, p.Stdout)
	p.Stop()
	awaitDeath(t, pids)
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	host := exec.Command(os.Args[0])
	host.Env = append(os.Environ(), "PLAY_HOST=1")
	output, _ := host.StdoutPipe()
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	pids := readBrood(t, output)
	_, _ = host.Process.Kill(), host.Wait()
	awaitDeath(t, pids)
}

func TestTheEnvironmentIsMinimal(t *testing.T) {
	program := shell(`echo "$OPENAI_API_KEY,$LANG,$TZ,$GIVEN"`)
	program.Environ, program.Extra = append(program.Environ, "OPENAI_API_KEY=k", "LANG=C", "TZ=a"), []string{"TZ=b", "GIVEN=$HOME"}
	if output, err := Run(t.Context(), program); err != nil || string(output) != ",C,b,$HOME\n" {
		t.Fatalf("%q, %v", output, err)
	}
}

func TestLookupUsesTheGivenPath(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "mine"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for path, found := range map[string]bool{dir: true, ".": false, "": false} {
		if _, err := (Program{Argv: []string{"mine"}, Environ: []string{"PATH=" + path}}).Path(); errors.Is(err, ErrNotFound) == found {
			t.Errorf("PATH=%s: %v", path, err)
		}
	}
}

func TestAFailureHasTheEndOfStderr(t *testing.T) {
	output, err := Run(t.Context(), shell(`seq 100000 >&2; sleep 600 & echo out; exit 3`))
	exit, ok := errors.AsType[*ExitError](err)
	if !ok || exit.Code != 3 || string(output) != "out\n" || len(exit.Stderr) > tailBytes || !strings.HasSuffix(err.Error(), "99999\n100000") {
		t.Fatalf("%q, %v", output, err)
	}
}

func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Run(ctx, shell("sleep 600")); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
}
