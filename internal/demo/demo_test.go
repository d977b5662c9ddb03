//go:build linux

package demo

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"orkas/internal/testbinary"

	"github.com/tidwall/gjson"
)

var binary string

func TestMain(m *testing.M) {
	binary = testbinary.Build()
	dir := filepath.Dir(binary)
	defer os.RemoveAll(dir)
	for name, value := range map[string]string{"HOME": dir, "ORKAS_HOME": dir, "ORKAS_MODEL": "users/own", "OPENAI_API_KEY": "users-own-key"} {
		if err := os.Setenv(name, value); err != nil {
			log.Panic(err)
		}
	}
	m.Run()
}

// visitor uses a demo through the binary. Its model does not pause, except before one word until that is released.
type visitor struct {
	*Demo
	t       *testing.T
	held    chan struct{}
	release func()
}

func visit(t *testing.T, holdAt string) *visitor {
	t.Parallel()
	released := make(chan struct{})
	v := &visitor{t: t, held: make(chan struct{}, 100), release: sync.OnceFunc(func() { close(released) })}
	var err error
	v.Demo, err = start(func(ctx context.Context, word string) {
		if holdAt != "" && word == holdAt {
			v.held <- struct{}{}
			select {
			case <-released:
			case <-ctx.Done():
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		pid := int(gjson.Get(v.orkas("host", "status", "--json"), "pid").Int())
		if err := v.Close(); err != nil {
			t.Error(err)
		}
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
			if stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"); err != nil || strings.Contains(string(stat), ") Z ") {
				break
			} else if time.Now().After(deadline) {
				t.Fatal("the host lives on")
			}
		}
		if _, err := os.Stat(v.root); !errors.Is(err, syscall.ENOENT) {
			t.Errorf("the demo's folder is left: %v", err)
		}
	})
	return v
}

// orkas returns standard output or, for a failure that is not a question, the error.
func (v *visitor) orkas(args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Env = v.Workspace, v.Environ
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != 3 {
		v.t.Errorf("orkas %q: %v\n%s", args, err, exit.Stderr)
	}
	return strings.TrimSpace(string(output))
}

func (v *visitor) has(text string, wanted ...string) {
	v.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			v.t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func (v *visitor) say(message string, wanted ...string) {
	v.t.Helper()
	v.has(v.orkas("run", "--approve", "ask", "--continue", message), wanted...)
}

func (v *visitor) file(name string) string {
	content, _ := os.ReadFile(filepath.Join(v.Workspace, name))
	return string(content)
}

func (v *visitor) awaitHeld(workers int) {
	for range workers {
		select {
		case <-v.held:
		case <-time.After(time.Minute):
			v.t.Fatal("the model did not come to the word")
		}
	}
}

// finish returns the transcript once the turn has ended.
func (v *visitor) finish() string {
	for deadline := time.Now().Add(time.Minute); gjson.Get(v.orkas("status", "--json"), "state").Str != "idle"; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			v.t.Fatal(v.orkas("replay"))
		}
	}
	return v.orkas("replay")
}

func TestAnyWordsTellTheWholeStory(t *testing.T) {
	v := visit(t, "")
	if environ := strings.Join(v.Environ, " "); strings.Contains(environ, "users") {
		t.Errorf("the user's settings are in %s", environ)
	}
	v.has(v.orkas("run", "你好"), "6 passed, 0 failed", "**write the report**")
	v.has(v.orkas("replay"), "demo/scripted", "I am a **scripted model**", "3 passed, 3 failed", "10% off. (`README.md:5`)", "which follows the rule")
	v.say("ok", "How should the report look?")
	v.say("title=<b>Buns</b>, colour=teal", "The report is ready", "**tidy up**")
	v.has(v.file("report.html"), "&lt;b&gt;Buns", "#0f766e", "$373.45", "$42.00")
	v.say("ok", "rm -r old-receipts")
	v.say("yes", "is deleted", "**teach me**")
	v.say("ok", `"$2" -ge 12`, "how many")
	v.say("a dozen", "Yes, 12.")
	v.say("go on", "That is the whole script")

	v.say(Opening, "nothing to fix")
	v.say("another report", "How should the report look?")
	v.say("you choose", "The report is ready")
	v.has(v.file("report.html"), "Today&#39;s takings")
	v.say("tidy up", "nothing to delete")
	v.say("teach me", "how many")
	v.say("no idea", "The answer is 12.")
	v.say("@coder hello", "know only the jobs")
	v.say("@tutor hello", "how many")
}

func TestChaptersInAnotherOrder(t *testing.T) {
	v := visit(t, "")
	v.has(v.orkas("run", "--approve", "deny", "Tidy up"), "denied", "**fix the checks**")
	v.has(v.file("old-receipts/0001.txt"), "Croissant")
	v.say("explain", `"$2" -gt 12`)
	v.say("@commander never mind", "6 passed, 0 failed", "**write the report**")
	v.orkas("undo")
	v.say("fix it again", "The checks now pass")
}

func TestSteering(t *testing.T) {
	v := visit(t, "cause: ")
	v.orkas("run", "--detach", Opening)
	v.awaitHeld(2)
	v.orkas("run", "--detach", "--continue", "write the report")
	v.orkas("run", "--detach", "--continue", "@coder hurry")
	for !strings.Contains(v.orkas("replay"), "while the team works") && !t.Failed() {
		time.Sleep(10 * time.Millisecond)
	}
	v.release()
	v.has(v.finish(), "I keep to my script", "6 passed, 0 failed", "**write the report**")
}

func TestAWorkerIsStoppedAndRetried(t *testing.T) {
	v := visit(t, "cause: ")
	v.orkas("run", "--detach", Opening)
	v.awaitHeld(2)
	v.orkas("task", "stop", "1")
	v.release()
	v.has(v.finish(), "do not pass yet", "5 passed, 1 failed")
	v.has(v.orkas("task", "retry", "1"), "6 passed, 0 failed")
}

func TestATurnIsStoppedAndForked(t *testing.T) {
	v := visit(t, "cause: ")
	id := v.orkas("run", "--detach", Opening)
	v.awaitHeld(2)
	fork := v.orkas("fork", id)
	v.orkas("stop", id)
	v.release()
	v.has(v.file("lib/price.sh"), "-gt 12")
	v.has(v.orkas("resume", fork), "The checks now pass")
	v.has(v.orkas("run", "--conversation", id, "go on"), "nothing to fix", "**write the report**")
}

func TestADamagedWorkspaceIsReportedAsItIs(t *testing.T) {
	v := visit(t, "")
	if err := errors.Join(os.Remove(filepath.Join(v.Workspace, "lib/money.sh")), os.Remove(filepath.Join(v.Workspace, "takings.sh"))); err != nil {
		t.Fatal(err)
	}
	v.has(v.orkas("run", Opening), "do not pass yet", "3 passed, 3 failed")
	v.has(v.orkas("replay"), "I could not read `lib/money.sh`", "I cannot judge it")
	v.say("report", "How should the report look?")
	v.say("colour=plum", "The report was not written", "No such file")
}
