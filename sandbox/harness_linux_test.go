package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// tools holds this test binary as "helper", for commands and other users to run.
var tools = os.Getenv("SANDBOX_TEST_TOOLS")

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "helper" && !strings.HasPrefix(os.Args[1], "-") {
		if err := help(os.Args[1], os.Args[2:]); err != nil {
			fmt.Println(err)
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
	if tools == "" {
		tools, _ = os.MkdirTemp("", "tools")
		defer os.RemoveAll(tools)
		self, _ := os.ReadFile("/proc/self/exe")
		if err := cmp.Or(os.Chmod(tools, 0o755), os.WriteFile(tools+"/helper", self, 0o755)); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func help(job string, args []string) error {
	switch job {
	case "dial":
		conn, err := net.Dial(args[0], args[1])
		if err == nil {
			_, err = conn.Write([]byte("x"))
		}
		return err
	case "pair":
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
		if err != nil {
			return err
		}
		return unix.Sendto(pair[0], []byte("x"), 0, &unix.SockaddrUnix{Name: args[0]})
	case "self", "serve":
		listener, err := net.Listen(args[0], args[1])
		if err != nil {
			return err
		}
		defer listener.Close()
		if job == "serve" {
			fmt.Println(listener.Addr())
			time.Sleep(time.Hour)
		}
		return help("dial", []string{args[0], listener.Addr().String()})
	case "pty":
		master, err := unix.Open("/dev/ptmx", unix.O_RDWR, 0)
		if err != nil {
			return err
		}
		n, _ := unix.IoctlGetInt(master, unix.TIOCGPTN)
		return cmp.Or(unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0), os.WriteFile(fmt.Sprint("/dev/pts/", n), []byte("x"), 0))
	case "host":
		policy, err := NewPolicy(Terms{Workspace: args[0]})
		if err != nil {
			return err
		}
		x := NewShells(args[1]).Executor(policy, os.Environ(), "c")
		_, jobErr := x.Run(context.Background(), Command{Line: args[2], Background: true})
		_, err = x.Run(context.Background(), Command{Line: args[2]})
		return cmp.Or(jobErr, err)
	}
	// Act as a system that lets a process into new namespaces, and refuses its mounts.
	program := slices.Concat(load(callOffset), when(unix.SYS_MOUNT, verdict(unix.EACCES)))
	if job == "without-landlock" {
		program = append(program, when(unix.SYS_LANDLOCK_CREATE_RULESET, verdict(unix.ENOSYS))...)
	}
	runtime.LockOSThread()
	if err := cmp.Or(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), install(append(program, verdict(0)...))); err != nil {
		return err
	}
	return syscall.Exec(tools+"/helper", append([]string{"helper"}, args...), os.Environ())
}

// again runs some of these tests in a new process.
func again(t *testing.T, attr *syscall.SysProcAttr, args ...string) {
	t.Helper()
	cmd := exec.Command(tools+"/helper", append(args, "-test.v")...)
	cmd.Dir, cmd.SysProcAttr = "/", attr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "SANDBOX_TEST_TOOLS=" + tools, "SANDBOX_TEST_AS=" + args[0]}
	output, err := cmd.CombinedOutput()
	if t.Logf("%s", output); err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Fatal(err)
	}
}

func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("this is an ordinary user already")
	}
	t.Parallel()
	again(t, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}, "-test.run=.")
}

// world is a workspace, with Orkas's home in it, beside a user's home, grants and a folder that is none of these.
type world struct {
	testing.TB
	mechanism  Mechanism
	root, work string
	terms      Terms
	environ    []string
	shells     *Shells
}

func newWorld(t testing.TB, mechanism Mechanism) *world {
	root := tempDir(t)
	w := &world{TB: t, mechanism: mechanism, root: root, work: root + "/work"}
	lay(t, root, "work/sub/file", "work/orkas/secret", "work/orkas/skills/s/run", "other/file", "other/attached", "granted/file", "shown/file",
		"user/.ssh/key", "user/.netrc", "user/.config/orkas/key", "user/.bashrc", "user/notes")
	w.terms = Terms{
		Workspace: w.work, OrkasHome: root + "/orkas", UserHome: root + "/user", Attachments: []string{root + "/other/attached"},
		Grants: []Grant{{Path: root + "/granted"}, {Path: root + "/shown", ReadOnly: true}}, Readable: []string{tools},
	}
	w.environ = []string{
		"PATH=" + tools + ":" + os.Getenv("PATH"), "HOME=" + root + "/user", "ORKAS_SANDBOX=" + string(mechanism),
		"OPENAI_API_KEY=the-key", "HTTP_PROXY=http://me:the-key@proxy.example",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
	}
	if probe(w.environ) != mechanism {
		t.Skipf("this machine cannot use %s", mechanism)
	}
	w.shells = NewShells(root + "/orkas/scratch")
	t.Cleanup(func() {
		w.shells.Close()
		removeTemp(root)
	})
	return w
}

func onEach(t *testing.T, test func(t *testing.T, w *world)) {
	for _, mechanism := range []Mechanism{Namespaces, Landlock} {
		t.Run(string(mechanism), func(t *testing.T) { test(t, newWorld(t, mechanism)) })
	}
}

type turn struct {
	*Executor
	testing.TB
}

func (w *world) turn() turn {
	x := w.shells.Executor(newPolicy(w, w.terms), w.environ, "conversation")
	w.Cleanup(func() { x.Close() })
	return turn{x, w}
}

// outside runs a line in the workspace as the user would, with no sandbox.
func (w *world) outside(line string) string {
	w.Helper()
	cmd := exec.Command("bash", "-ec", line)
	cmd.Dir, cmd.Env = w.work, w.environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

func (x turn) do(command Command) Result {
	x.Helper()
	result, err := x.Run(x.Context(), command)
	must(x, err)
	return result
}

func (x turn) can(lines ...string) {
	x.Helper()
	x.expect(true, Access{}, lines...)
}

func (x turn) cannot(lines ...string) {
	x.Helper()
	x.expect(false, Access{}, lines...)
}

func (x turn) expect(success bool, allow Access, lines ...string) {
	x.Helper()
	for _, line := range lines {
		result := x.do(Command{Line: line, Allow: allow})
		if (result.ExitCode == 0) != success || result.ExitCode == 127 || len(result.Changes) > 0 {
			x.Errorf("%s: got %+v, want success %v", line, result, success)
		}
	}
}

// read returns a file as agents get it, or nothing.
func (x turn) read(path string) string {
	file, err := x.policy.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(file)
	return string(content)
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

// sleepers counts the processes that were started as "sleep" with this argument.
func sleepers(argument string) (n int) {
	names, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range names {
		if line, _ := os.ReadFile(name); string(line) == "sleep\x00"+argument+"\x00" {
			n++
		}
	}
	return n
}
