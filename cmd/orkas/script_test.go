//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"orkas/internal/scripted"
	"orkas/internal/testbinary"
	"orkas/sandbox"
)

const testKey = "sk-test-0123456789abcdef"

// binary is the built orkas, which every test here drives.
var binary string

func TestMain(m *testing.M) {
	binary = testbinary.Build()
	defer os.RemoveAll(filepath.Dir(binary))
	flag.Parse()
	writeCappedBinary()
	m.Run()
}

// TestScripts runs testdata/*.txtar. Each starts in the folder "project", with
// Orkas's home in "home", and its file "model" played by a scripted server.
// Its folder "site" is served at $SITE.
func TestScripts(t *testing.T) { runScripts(t, "testdata") }

var wires = []string{"chat", "responses", "anthropic"}

// TestScriptsOnEachWire runs testdata/wires/*.txtar once for each $WIRE. Their
// config.toml may use that and $OPENAI_BASE_URL.
func TestScriptsOnEachWire(t *testing.T) {
	for _, wire := range wires {
		t.Run(wire, func(t *testing.T) {
			t.Parallel()
			runScripts(t, "testdata/wires", "WIRE="+wire, "ORKAS_MODEL=")
		})
	}
}

func runScripts(t *testing.T, dir string, variables ...string) {
	testscript.Run(t, testscript.Params{
		Dir:   dir,
		Setup: func(env *testscript.Env) error { return setUpScript(env, variables) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"orkas": func(ts *testscript.TestScript, neg bool, args []string) {
				exits(ts, neg, append([]string{"0"}, args...))
			},
			"exits":    exits,
			"await":    await,
			"gone":     gone,
			"killhost": killHost,
			"model":    model,
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "namespaces":
				return sandbox.Probe() == sandbox.Namespaces, nil
			case "slow":
				return *slowLimits, nil
			case "mounts":
				return exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "none", os.TempDir()).Run() == nil, nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
	})
}

func environment(work, modelURL string) []string {
	return []string{
		"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"),
		"HOME=" + filepath.Join(work, "user"),
		"ORKAS_HOME=" + filepath.Join(work, "home"),
		"ORKAS_MODEL=openai/scripted",
		"OPENAI_BASE_URL=" + modelURL,
		"OPENAI_API_KEY=" + testKey,
		"OLLAMA_HOST=" + modelURL,
		"SPARE_URL=" + strings.Replace(modelURL, "127.0.0.1", "localhost", 1),
		"GORACE=atexit_sleep_ms=0",
	}
}

func setUpScript(env *testscript.Env, variables []string) error {
	site := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(env.WorkDir, "site"))))
	env.Defer(site.Close)
	env.Setenv("SITE", site.URL)
	script, _ := os.ReadFile(filepath.Join(env.WorkDir, "model"))
	server, err := scripted.Start(strings.NewReplacer("$SITE", site.URL, "$WORK", env.WorkDir).Replace(string(script)))
	if err != nil {
		return err
	}
	env.Values["model"] = server
	env.Vars = slices.Concat(env.Vars, environment(env.WorkDir, server.URL), variables)
	settings := filepath.Join(env.WorkDir, "home", "config.toml")
	if text, err := os.ReadFile(settings); err == nil {
		if err := os.WriteFile(settings, []byte(os.Expand(string(text), env.Getenv)), 0o600); err != nil {
			return err
		}
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	env.Setenv("DOCUMENTS", filepath.Join(here, "../../internal/documents/testdata"))
	env.Setenv("HOMES", filepath.Join(here, "testdata/homes"))
	env.Cd = filepath.Join(env.WorkDir, "project")
	env.Defer(func() {
		if err := errors.Join(stopHost(env.WorkDir), server.Close()); err != nil {
			env.T().Fatal(err)
		}
	})
	return os.MkdirAll(env.Cd, 0o777)
}

// stopHost ends a test's host, and reports what the host should never have logged.
func stopHost(work string) error {
	stop := exec.Command(binary, "host", "stop")
	stop.Env = environment(work, "")
	if output, err := stop.CombinedOutput(); err != nil {
		return fmt.Errorf("host stop: %w: %s", err, output)
	}
	logged, _ := os.ReadFile(filepath.Join(work, "home", "host.log"))
	if regexp.MustCompile("DATA RACE|panic|fatal error|" + testKey).Match(logged) {
		return fmt.Errorf("host.log:\n%s", logged)
	}
	return nil
}

// exits STATUS ARGS... runs orkas and checks its exit status.
func exits(ts *testscript.TestScript, neg bool, args []string) {
	status := 0
	if err := ts.Exec("orkas", args[1:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		status = exit.ExitCode()
	}
	if neg || strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func eventually(done func() bool) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}

// await REGEXP COMMAND... repeats a command until its output matches.
func await(ts *testscript.TestScript, _ bool, args []string) {
	want := regexp.MustCompile("(?m)" + args[0])
	if !eventually(func() bool { return ts.Exec(args[1], args[2:]...) == nil && want.MatchString(ts.ReadFile("stdout")) }) {
		ts.Fatalf("the output never matched %s", args[0])
	}
}

func dead(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err != nil || strings.Contains(string(stat), ") Z ")
}

// gone FILE waits for the end of each process whose id is in the file.
func gone(ts *testscript.TestScript, _ bool, args []string) {
	pids := strings.Fields(ts.ReadFile(args[0]))
	if len(pids) == 0 {
		ts.Fatalf("%s names no process", args[0])
	}
	for _, pid := range pids {
		if !eventually(func() bool { return dead(pid) }) {
			ts.Fatalf("process %s lives on", pid)
		}
	}
}

// killhost ends the script's host as a crash would.
func killHost(ts *testscript.TestScript, _ bool, _ []string) {
	var host struct{ PID int }
	ts.Check(ts.Exec("orkas", "host", "status", "--json"))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &host))
	if host.PID == 0 {
		ts.Fatalf("no host is running")
	}
	ts.Check(syscall.Kill(host.PID, syscall.SIGKILL))
	if !eventually(func() bool { return dead(strconv.Itoa(host.PID)) }) {
		ts.Fatalf("the host lives on")
	}
}

// model holding NAME N | release NAME | asked WHEN N | last FIELD VALUE | keys WHEN KEY... | order WHEN...
func model(ts *testscript.TestScript, _ bool, args []string) {
	server := ts.Value("model").(*scripted.Server)
	switch args[0] {
	case "release":
		server.Release(args[1])
	case "holding":
		if !eventually(func() bool { return strconv.Itoa(server.Holding(args[1])) == args[2] }) {
			ts.Fatalf("%d requests hold for %s, want %s", server.Holding(args[1]), args[1], args[2])
		}
	case "asked":
		asked := func() (n int) {
			for _, r := range server.Requests() {
				if r.When == args[1] {
					n++
				}
			}
			return n
		}
		want, _ := strconv.Atoi(args[2])
		if eventually(func() bool { return asked() >= want }); asked() != want {
			ts.Fatalf("%q had %d requests, want %d", args[1], asked(), want)
		}
	case "order":
		var whens []string
		for _, r := range server.Requests() {
			if slices.Contains(args[1:], r.When) {
				whens = append(whens, r.When)
			}
		}
		if !slices.Equal(whens, args[1:]) {
			ts.Fatalf("the requests were %q", whens)
		}
	case "keys":
		var keys []string
		for _, r := range server.Requests() {
			if r.When == args[1] {
				keys = append(keys, r.Key)
			}
		}
		if !slices.Equal(keys, args[2:]) {
			ts.Fatalf("%q was asked with %v", args[1], keys)
		}
	case "last":
		requests := server.Requests()
		last := requests[len(requests)-1]
		if got := map[string]string{"model": last.Model, "key": last.Key, "wire": last.Format}[args[1]]; got != args[2] {
			ts.Fatalf("the last request's %s is %q, want %q", args[1], got, args[2])
		}
	default:
		ts.Fatalf("unknown model command %q", args[0])
	}
}
