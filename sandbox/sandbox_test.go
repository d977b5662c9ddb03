//go:build linux

package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	ServeIfKeeper()
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratchWorld makes a workspace with Orkas's home inside it, beside other folders, and returns the root of them all.
func scratchWorld(t testing.TB) (root string, policy *Policy) {
	root = t.TempDir()
	for _, name := range []string{"work/sub/file", "work/sub/orkas/secret", "work-other/file", "user/.ssh/key", "user/notes"} {
		must(t, os.MkdirAll(filepath.Dir(root+"/"+name), 0o755))
		must(t, os.WriteFile(root+"/"+name, []byte("in "+name), 0o644))
	}
	for link, target := range map[string]string{
		"work/out": root + "/work-other", "work/in": root + "/work/sub", "work/key": "../user/.ssh/key",
		"work/dangling": "../work-other/new", "work/loop": "loop", "work/deep": "sub/orkas", "alias": "work",
	} {
		must(t, os.Symlink(target, root+"/"+link))
	}
	must(t, syscall.Mkfifo(root+"/work/pipe", 0o644))
	policy, err := NewPolicy(root+"/alias", root+"/work/sub/orkas", root+"/user")
	must(t, err)
	return root, policy
}

func TestThePathCheck(t *testing.T) {
	root, policy := scratchWorld(t)
	for path, refusal := range map[string]string{
		"sub/file": "", "in/file": "", root + "/work/sub/file": "", root + "/alias/sub/file": "", "out/../work/sub/file": "",
		"../work-other/file": "outside", root + "/work-other/file": "outside", "out/file": "outside", "out/new/new": "outside", "key": "outside",
		"new/../../work-other/file": "no such file", "dangling": "link to nothing", "loop": "too many links",
		"sub/orkas/secret": "private", "deep/secret": "private", "SUB/ORKAS/secret": "private",
		"~/file": "not expanded", "new/": "names a folder", "pipe": "not a regular file", "": "empty", "a\x00b": "invalid argument",
	} {
		file, readErr := policy.Open(path)
		if readErr == nil {
			content, _ := io.ReadAll(file)
			if _ = file.Close(); !strings.HasPrefix(string(content), "in work/sub/file") {
				t.Errorf("%q holds %q", path, content)
			}
		}
		writeErr := policy.Update(path, func(*os.File) ([]byte, error) { return []byte("in work/sub/file"), nil })
		for _, err := range []error{readErr, writeErr} {
			if (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
				t.Errorf("%q: got %v, want %q", path, err, refusal)
			}
		}
	}
	if entries, _ := os.ReadDir(root + "/work-other"); len(entries) != 1 {
		t.Errorf("the folder outside holds %v", entries)
	}
}

func TestAnUpdateKeepsModesAndLinks(t *testing.T) {
	root, policy := scratchWorld(t)
	t.Chdir(root + "/work")
	must(t, os.WriteFile("script", []byte("a longer text"), 0o750))
	must(t, os.Symlink("script", "link"))
	tagged := unix.Setxattr("script", "user.tag", []byte("x"), 0) == nil
	must(t, os.Link("sub/file", "twin"))
	for _, path := range []string{"link", "twin"} {
		must(t, policy.Update(path, func(*os.File) ([]byte, error) { return []byte("new"), nil }))
	}
	if _, err := unix.Getxattr("script", "user.tag", nil); tagged && err != nil {
		t.Errorf("the attribute is lost: %v", err)
	}
	script, _ := os.ReadFile("script")
	twin, _ := os.ReadFile("sub/file")
	info, _ := os.Stat("script")
	if target, _ := os.Readlink("link"); string(script) != "new" || string(twin) != "new" || info.Mode() != 0o750 || target != "script" {
		t.Errorf("the script is %q with mode %v, its link leads to %q, and the twin is %q", script, info.Mode(), target, twin)
	}
}

func newExecutor(t testing.TB, policy *Policy) *Executor {
	x := NewExecutor(policy, []string{"PATH=" + os.Getenv("PATH"), "OPENAI_API_KEY=the-key", "HOME=/nowhere", "HTTP_PROXY=http://me:the-key@proxy.example"}, policy.Private[0])
	t.Cleanup(x.Close)
	return x
}

func run(t testing.TB, x *Executor, line string) Result {
	t.Helper()
	result, err := x.Run(t.Context(), Command{Line: line, Timeout: time.Minute})
	must(t, err)
	return result
}

func TestCommandsAreConfined(t *testing.T) {
	root, policy := scratchWorld(t)
	x := newExecutor(t, policy)
	holder := exec.Command("sleep", "300")
	holder.Env = []string{"KEY=the-key"}
	must(t, holder.Start())
	defer func() { _, _ = holder.Process.Kill(), holder.Wait() }()

	lines := map[string]bool{
		"cat sub/file ../work-other/file ../user/notes && ls / && echo x > /dev/null": true,
		"echo x >> sub/file && mkdir $TMPDIR/d $XDG_CACHE_HOME/d && mktemp":           true,
		"! env | grep the-key":      true,
		"echo x > out/new":          false,
		"rm ../work-other/file":     false,
		"ln ../user/notes $TMPDIR/": false,
		"cat key":                   false,
		"cat sub/orkas/secret":      false,
		"mv sub/orkas $TMPDIR/":     false,
		"read x < /dev/tty":         false,
		fmt.Sprintf("grep the-key /proc/%d/environ", holder.Process.Pid): false,
	}
	version, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if version >= scopesSince {
		lines[fmt.Sprintf("kill -0 $PPID || kill -0 %d", holder.Process.Pid)] = false
	}
	for line, allowed := range lines {
		if result := run(t, x, line); (result.ExitCode == 0) != allowed {
			t.Errorf("%s: %+v", line, result)
		}
	}
	if _, err := os.Stat(root + "/work-other/new"); err == nil {
		t.Error("a command wrote outside")
	}
}

func plainExecutor(t testing.TB) *Executor {
	policy, err := NewPolicy(t.TempDir(), t.TempDir(), "")
	must(t, err)
	return newExecutor(t, policy)
}

func TestResults(t *testing.T) {
	x := plainExecutor(t)
	for line, want := range map[string]Result{
		"echo out; echo err >&2; exit 3":         {Output: "out\nerr\n", ExitCode: 3},
		"cat":                                    {},
		"kill -9 $$":                             {ExitCode: 137},
		`printf 'a\xffb'`:                        {Output: "a\uFFFDb"},
		"mkdir d; echo x > d/f; mv d/f .; cat f": {Output: "x\n"},
		"setsid sleep 300 & echo started":        {Output: "started\n"},
	} {
		if got := run(t, x, line); got != want {
			t.Errorf("%s: got %+v", line, got)
		}
	}
	output := run(t, x, "echo first; yes 中文 | head -c 70000000; echo last").Output
	if len(output) > 2*keptBytes+200 || !strings.HasPrefix(output, "first\n") || !strings.HasSuffix(output, "\nlast\n") ||
		!strings.Contains(output, "bytes left out") || strings.Contains(output, "\uFFFD") {
		t.Errorf("a large output came as %d bytes: %.40q", len(output), output)
	}
}

func awaitDeath(t *testing.T, pids string) {
	t.Helper()
	if len(strings.Fields(pids)) != 3 {
		t.Fatalf("the command printed %q", pids)
	}
	for field := range strings.FieldsSeq(pids) {
		pid, _ := strconv.Atoi(field)
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
			if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err != nil || strings.Contains(string(stat), ") Z ") {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("process %d lives on", pid)
			}
		}
	}
}

func TestACommandEndsWithAllThatItStarted(t *testing.T) {
	const family = "(sleep 300 & echo $!); setsid sleep 300 & echo $!; timeout 300 sleep 300 & echo $!"
	x := plainExecutor(t)

	result, err := x.Run(t.Context(), Command{Line: family + "; wait", Timeout: time.Second})
	if must(t, err); !result.TimedOut {
		t.Errorf("got %+v", result)
	}
	awaitDeath(t, result.Output)

	ctx, cancel := context.WithCancel(t.Context())
	var pids []byte
	go func() {
		for ; len(pids) == 0; time.Sleep(time.Millisecond) {
			pids, _ = os.ReadFile(x.policy.Workspace + "/pids")
		}
		cancel()
	}()
	if _, err := x.Run(ctx, Command{Line: "{ " + family + "; } > new; mv new pids; wait", Timeout: time.Minute}); err == nil {
		t.Error("a cancelled command has a result")
	}
	awaitDeath(t, string(pids))

	left := run(t, x, family).Output
	if result := run(t, x, "kill -0 "+strings.Join(strings.Fields(left), " ")); result.ExitCode != 0 {
		t.Errorf("what a command left running is gone before the turn's end: %+v", result)
	}
	x.Close()
	awaitDeath(t, left)
	if entries, _ := os.ReadDir(filepath.Join(x.scratch, tempFolder)); len(entries) > 0 {
		t.Errorf("temporary files remain: %v", entries)
	}
}

func BenchmarkCommand(b *testing.B) {
	x := plainExecutor(b)
	for b.Loop() {
		run(b, x, "echo")
	}
}
