//go:build linux && interop

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"orkas/events"
	"orkas/internal/scripted"
)

// realCLI is a program from npm, set up for the scripted model.
type realCLI struct {
	name, spec string
	// bin is the folder of its native binary, in node_modules.
	bin string
	// settings has its files in the user's home, in which $URL is the model's.
	settings map[string]string
	env      []string
	// shell is a call that runs a command and needs permission. bridged goes before the name of one of our tools.
	shell, bridged string
}

func realCLIs() []realCLI {
	arch, machine := "x64", "x86_64"
	if runtime.GOARCH == "arm64" {
		arch, machine = "arm64", "aarch64"
	}
	const plugins = `{"dependencies":{"@opencode-ai/plugin":"1.18.33"}}`
	return []realCLI{{
		name: "codex", spec: "@openai/codex@0.169.0", bin: "@openai/codex-linux-" + arch + "/vendor/" + machine + "-unknown-linux-musl/bin",
		settings: map[string]string{".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = {apps = false, plugins = false, remote_plugin = false, api_key_model_discovery = false}
model_providers.scripted = {name = "scripted", base_url = "$URL/v1", env_key = "OPENAI_API_KEY", wire_api = "responses"}`},
		env:   []string{"OPENAI_API_KEY=" + testKey},
		shell: `exec_command {"cmd":%q,"sandbox_permissions":"require_escalated","justification":"It writes."}`, bridged: "mcp__orkas--",
	}, {
		name: "opencode", spec: "opencode-ai@1.18.33", bin: "opencode-linux-" + arch + "/bin",
		settings: map[string]string{
			".config/opencode/opencode.json": `{"model":"scripted/m","permission":{"bash":"ask"},"provider":{"scripted":{
				"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"$URL/v1","apiKey":"x"},"models":{"m":{"limit":{"context":1000000,"output":32000}}}}}}`,
			// Without these it would fetch that package.
			".config/opencode/package.json": plugins, ".config/opencode/package-lock.json": `{"packages":{"":` + plugins + `}}`, ".config/opencode/node_modules/.keep": "",
		},
		env:   []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1"},
		shell: `bash {"command":%q,"description":"It writes."}`, bridged: "orkas_",
	}, {
		name: "claude", spec: "@anthropic-ai/claude-code@2.1.358", bin: "@anthropic-ai/claude-code-linux-" + arch,
		settings: map[string]string{".claude/settings.json": `{"env":{"ANTHROPIC_BASE_URL":"$URL"},"permissions":{"defaultMode":"default"}}`},
		env:      []string{"ANTHROPIC_API_KEY=" + testKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
		shell:    `Bash {"command":%q}`, bridged: "mcp__orkas__",
	}}
}

// TestInteropExternalAgents installs each CLI, and then runs itself again in a network that has only loopback.
func TestInteropExternalAgents(t *testing.T) {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	for _, cli := range realCLIs() {
		t.Run(cli.name, func(t *testing.T) {
			root := filepath.Join(cache, "orkas-interop", cli.name+cli.spec[strings.LastIndex(cli.spec, "@"):])
			bin := filepath.Join(root, "node_modules", cli.bin)
			if os.Getenv("LOOPBACK_ONLY") != "" {
				cli.work(t, root, bin)
				return
			}
			steps := [][]string{
				{"npm", "install", "--prefix", root, "--ignore-scripts", "--no-audit", "--no-fund", cli.spec},
				{"unshare", "--net", "--map-root-user", "sh", "-c", `ip link set lo up && LOOPBACK_ONLY=1 "$@"`, "sh", os.Args[0], "-test.run", t.Name()},
			}
			if _, err := os.Stat(filepath.Join(bin, cli.name)); err == nil {
				steps = steps[1:]
			}
			for _, words := range steps {
				if output, err := exec.CommandContext(t.Context(), words[0], words[1:]...).CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", words[0], err, output)
				}
			}
		})
	}
}

func (c realCLI) script() string {
	return fmt.Sprintf(`when Delegate
  call dispatch_to {"to":%[1]q,"message":"Do the chores"}
then
  expect The chores are done.
  say Noted.
when Do the chores
  say Starting.
  call %[2]s
then
  say The chores are done.
when Call back
  call %[5]sskill {"name":"stamp"}
then
  expect Run stamp.sh.
  call %[5]sskill {"name":"stamp","run":"stamp.sh"}
then
  expect stamped-42
  call %[5]skb_search {"query":"launch code"}
then
  expect heliotrope
  call %[5]smcp__custom_greeter__greet {"who":"Ada"}
then
  expect Greetings, Ada
  say All four worked.
when Overreach
  call %[3]s
then
  say It was refused.
when Ponder
  hold ever
  say Too late.
when Change course
  say Steered.
when Linger
  call %[4]s
`, c.name, fmt.Sprintf(c.shell, "echo x >> allowed"), fmt.Sprintf(c.shell, "echo x >> denied"), fmt.Sprintf(c.shell, "echo $$ > p; mv p pid; sleep 600"), c.bridged)
}

func (c realCLI) work(t *testing.T, root, bin string) {
	if all, _ := net.Interfaces(); len(all) != 1 {
		t.Fatalf("the network has %v", all)
	}
	model, err := scripted.Start(c.script())
	work, dirErr := os.MkdirTemp(root, "run") // Codex will not set up its helpers in the system's temporary folder
	if err := errors.Join(err, dirErr); err != nil {
		t.Fatal(err)
	}
	front := httptest.NewServer(lenient(strings.TrimSuffix(model.URL, "/v1")))
	t.Cleanup(func() {
		err := errors.Join(stopHost(work), model.Close(), os.RemoveAll(work))
		if front.Close(); err != nil {
			t.Error(err)
		}
	})
	files := map[string]string{
		"project/notes.md":           "The launch code is heliotrope.",
		"home/skills/stamp/SKILL.md": "---\nname: stamp\ndescription: Stamps\n---\nRun stamp.sh.\n", "home/skills/stamp/stamp.sh": "echo stamped-$((6*7))\n",
	}
	for path, text := range c.settings {
		files["user/"+path] = strings.ReplaceAll(text, "$URL", front.URL)
	}
	for path, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(filepath.Join(work, path)), 0o700), os.WriteFile(filepath.Join(work, path), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	env, project := append(environment(work, model.URL), c.env...), filepath.Join(work, "project")
	env[0] = "PATH=" + bin + ":" + strings.TrimPrefix(env[0], "PATH=")
	run := func(args ...string) string {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, binary, args...)
		cmd.Dir, cmd.Env = project, env
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	orkas := func(want string, args ...string) {
		t.Helper()
		if output := run(args...); !regexp.MustCompile("(?s)" + want).MatchString(output) {
			t.Fatalf("orkas %v lacks %q:\n%s\nThe conversation:\n%s", args, want, output, run("replay"))
		}
	}
	content := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(project, name))
		return strings.TrimSpace(string(text))
	}
	add := []string{"external", "add", c.name}
	for _, entry := range c.env {
		add = append(add, "--env", strings.Split(entry, "=")[0])
	}
	orkas("Added", add...)

	orkas("outside the sandbox", "run", "--approve", "ask", "Delegate")
	orkas("│[^\n]*echo x >> allowed", "approve", "--always")
	if orkas(`Noted\.`, "approve"); content("allowed") != "x" {
		t.Errorf("its file has %q", content("allowed"))
	}
	if orkas("allowed", "undo"); content("allowed") != "" {
		t.Error("undo left its file")
	}

	installPuppet(t)
	run("kb", "add", "notes.md")
	run("mcp", "add", "greeter", "--", "puppet", "mcp")
	orkas("wants to use mcp__custom_greeter__greet", "run", "--approve", "ask", "--agent", c.name, "Call back")
	orkas(`All four worked\.`, "approve")
	if journal := run("replay", "--json"); strings.Count(journal, `"kind":"tool_call"`) != 1+4 {
		t.Errorf("the calls are not each journaled once:\n%s", run("replay"))
	}

	if orkas("It was refused|The user rejected", "run", "--agent", c.name, "Overreach"); content("denied") != "" {
		t.Error("what was denied has run")
	}

	run("run", "--detach", "--agent", c.name, "Ponder")
	eventually(func() bool { return model.Holding("ever") == 1 })
	orkas(`Steered\.`, "run", "-c", "--agent", c.name, "Change course")

	run("run", "--detach", "--approve", "all", "--agent", c.name, "Linger")
	if !eventually(func() bool { return content("pid") != "" }) {
		t.Fatal(run("replay"))
	}
	if run("stop"); !eventually(func() bool { return dead(content("pid")) }) {
		t.Error("its command outlives a stop")
	}
}

// lenient stands before the scripted model, whose checks are of what Orkas sends and whose answers have only what Orkas reads.
func lenient(upstream string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body map[string]json.RawMessage
		if json.NewDecoder(r.Body).Decode(&body) != nil || len(body["tools"]) <= len("[]") { // such as a request for a title
			http.Error(w, "only the main conversation is scripted", http.StatusBadRequest)
			return
		}
		var messages []map[string]any
		if json.Unmarshal(body["messages"], &messages) == nil {
			body["messages"], _ = json.Marshal(slices.DeleteFunc(messages, func(m map[string]any) bool { return m["role"] == "system" }))
		}
		delete(body, "tools")
		raw, _ := json.Marshal(body)
		forward, _ := http.NewRequestWithContext(r.Context(), http.MethodPost, upstream+r.URL.Path, bytes.NewReader(raw))
		forward.Header.Set("Anthropic-Version", r.Header.Get("Anthropic-Version"))
		answer, err := http.DefaultClient.Do(forward)
		if err != nil {
			return
		}
		defer answer.Body.Close()
		raw, _ = io.ReadAll(answer.Body)
		w.Header().Set("Content-Type", answer.Header.Get("Content-Type"))
		w.WriteHeader(answer.StatusCode)
		id := events.NewID()
		_, _ = strings.NewReplacer(
			`"c0"`, `"`+id+`"`, `"fc_0"`, `"fc_`+id+`"`, `"message":{"role"`, `"message":{"id":"`+id+`","model":"m","role"`,
			`"response":{`, `"response":{"id":"r",`, `"input_tokens_details"`, `"total_tokens":110,"input_tokens_details"`,
			`"id":"msg"}`, `"id":"msg","content":[]}`, `"name":"mcp__orkas--`, `"namespace":"mcp__orkas","name":"`,
		).WriteString(w, string(raw))
	}
}
