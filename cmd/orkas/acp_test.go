//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// editor speaks JSON-RPC to `orkas acp`, and keeps all that it has read.
type editor struct {
	*terminal
	process *os.Process
	input   io.WriteCloser
	output  io.ReadCloser
	lines   *bufio.Reader
	exit    func() error
	id      string
	calls   int
	heard   []gjson.Result
}

func startEditor(tm *terminal) *editor {
	cmd := tm.command("acp")
	cmd.Dir, cmd.Stderr = "/", os.Stderr
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		tm.t.Fatal(err)
	}
	watchdog := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	tm.t.Cleanup(func() {
		_, _ = input.Close(), cmd.Wait()
		watchdog.Stop()
	})
	e := &editor{terminal: tm, process: cmd.Process, input: input, output: output, lines: bufio.NewReader(output), exit: cmd.Wait}
	e.want(e.reply(e.call("initialize", `{"protocolVersion":1}`)), "result.protocolVersion", "1", "result.agentCapabilities.loadSession", "true")
	return e
}

func newEditor(t *testing.T, script string) *editor {
	t.Parallel()
	return startEditor(newTerminal(t, script)).open("")
}

func (e *editor) open(servers string) *editor {
	e.id = e.reply(e.call("session/new", `{"cwd":%q,"mcpServers":[%s]}`, e.dir, servers)).Get("result.sessionId").Str
	return e
}

func (e *editor) call(method, params string, args ...any) int {
	e.calls++
	fmt.Fprintf(e.input, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", e.calls, method, fmt.Sprintf(params, args...))
	return e.calls
}

func (e *editor) prompt(text string, blocks ...string) int {
	quoted, _ := json.Marshal(text)
	return e.call("session/prompt", `{"sessionId":%q,"prompt":[%s]}`, e.id, strings.Join(append([]string{fmt.Sprintf(`{"type":"text","text":%s}`, quoted)}, blocks...), ","))
}

func (e *editor) cancel() {
	fmt.Fprintf(e.input, `{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":%q}}`+"\n", e.id)
}

// until returns the first message that matches, reading on if it has not come yet.
func (e *editor) until(matches func(gjson.Result) bool) gjson.Result {
	e.t.Helper()
	for i := 0; ; i++ {
		if i == len(e.heard) {
			line, err := e.lines.ReadString('\n')
			if err != nil || !gjson.Valid(line) || gjson.Get(line, "jsonrpc").Str != "2.0" {
				e.t.Fatalf("read %q, %v after\n%s", line, err, e.heard)
			}
			e.heard = append(e.heard, gjson.Parse(line))
		}
		if matches(e.heard[i]) {
			return e.heard[i]
		}
	}
}

func (e *editor) reply(call int) gjson.Result {
	e.t.Helper()
	return e.until(func(m gjson.Result) bool { return !m.Get("method").Exists() && m.Get("id").Int() == int64(call) })
}

func (e *editor) ends(call int, reason string) {
	e.t.Helper()
	e.want(e.reply(call), "result.stopReason", reason)
}

// want checks pairs of a path and a text that its value must hold.
func (e *editor) want(m gjson.Result, pairs ...string) {
	e.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(m.Get(pair[0]).String(), pair[1]) {
			e.t.Errorf("%s lacks %q in %s", pair[0], pair[1], m.Raw)
		}
	}
}

func (e *editor) updates(kind string) (updates []gjson.Result) {
	for _, m := range e.heard {
		if update := m.Get("params.update"); update.Get("sessionUpdate").Str == kind {
			updates = append(updates, update)
		}
	}
	return updates
}

func (e *editor) text(kind string) string {
	var text strings.Builder
	for _, update := range e.updates(kind + "_chunk") {
		text.WriteString(update.Get("content.text").Str)
	}
	return text.String()
}

func (e *editor) wantText(kind, want string) {
	e.t.Helper()
	if got := e.text(kind); got != want {
		e.t.Errorf("%s is %.300q, want %.300q", kind, got, want)
	}
}

func (e *editor) awaitHold(name string) {
	e.t.Helper()
	for deadline := time.Now().Add(time.Minute); e.model.Holding(name) == 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			e.t.Fatalf("no request is held at %s", name)
		}
	}
}

func (e *editor) write(path, content string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(e.dir, path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		e.t.Fatal(err)
	} else if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		e.t.Fatal(err)
	}
	return path
}

func TestACPShowsATeamsTurnAndReplaysIt(t *testing.T) {
	e := newEditor(t, `
		when look over
		say Looks right.
		when change a.txt
		call read_file {"path":"a.txt"}
		then
		call edit_file {"path":"a.txt","old_string":"old","new_string":"new"}
		then
		say Changed it.
		when mend it
		think Two steps.
		say Planning.
		call plan_set {"steps":[{"title":"Edit","assignee":"coder","input":"change a.txt"},{"title":"Look","assignee":"reviewer","input":"look over"}]}
		then
		say Mended.
		pad 100000`)
	e.write(filepath.Join(e.home, "config.toml"), "[models.\"openai/scripted\"]\ncontext_window = 900000\ninput_price = 1.0\noutput_price = 2.0\n")
	path := e.write("a.txt", "old\n")
	e.want(e.reply(e.prompt("mend it")), "result.stopReason", "end_turn", "result.usage", "totalTokens")
	e.wantText("user_message", "")

	loaded := startEditor(e.terminal)
	loaded.want(loaded.reply(loaded.call("session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, e.id, e.dir)), "result", "{}")
	loaded.wantText("user_message", "mend it")
	for _, e := range []*editor{e, loaded} {
		e.wantText("agent_message", "Planning.\n\nMended."+strings.Repeat("x", 100000))
		e.wantText("agent_thought", "Two steps.")
		calls, results, plans := e.updates("tool_call"), e.updates("tool_call_update"), e.updates("plan")
		if len(calls) != 4 {
			t.Fatalf("tool calls: %s", calls)
		}
		e.want(calls[0], "title", "coder#1: Edit")
		e.want(calls[1], "title", "coder#1: read_file a.txt", "kind", "read", "locations.0.path", path)
		e.want(calls[2], "kind", "edit", "content.0.path", path, "content.0.oldText", "old", "content.0.newText", "new")
		e.want(results[1], "toolCallId", calls[2].Get("toolCallId").Str, "status", "completed", "content.0.type", "diff")
		e.want(results[2], "toolCallId", calls[0].Get("toolCallId").Str, "content.0.content.text", "Changed it.")
		e.want(plans[0], "entries.#.status", `["pending","pending"]`)
		e.want(plans[len(plans)-1], "entries.#.status", `["completed","completed"]`, "entries.1.content", "reviewer#2: Look")
		e.want(e.updates("usage_update")[0], "size", "900000", "cost.currency", "USD")
	}
	if listed := e.run("list"); !strings.Contains(listed, e.id) {
		t.Errorf("%s is not among the workspace's conversations:\n%s", e.id, listed)
	}
}

func TestACPPassesResources(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "my notes.txt")
	e := newEditor(t, fmt.Sprintf(`
		when compare
		expect compare `+"`in.txt`"+`
		expect @coder unsaved
		call read_file {"path":%q}
		then
		expect from outside
		say Read.`, outside))
	e.write(outside, "from outside")
	link := func(path string) string {
		return fmt.Sprintf(`{"type":"resource_link","name":"n","uri":"file://%s"}`, strings.ReplaceAll(path, " ", "%20"))
	}
	e.want(e.reply(e.prompt("compare ", link(outside+".gone"))), "error.message", "mention a file that exists")
	e.want(e.reply(e.prompt("compare ", `{"type":"image","data":"","mimeType":"image/png"}`)), "error.message", "save an image as a file")
	e.ends(e.prompt("compare ", link(e.write("in.txt", "")), link(outside), `{"type":"resource","resource":{"uri":"untitled:1","text":"@coder unsaved"}}`), "end_turn")
	e.wantText("agent_message", "Read.")
}

func TestACPAsksPermission(t *testing.T) {
	for answer, removed := range map[string]bool{"allowed_once": true, "allowed_for_run": true, "denied": false, "made up": false, "elsewhere": true, "cancel": false} {
		t.Run(answer, func(t *testing.T) {
			e := newEditor(t, "when tidy\ncall bash {\"command\":\"rm -r old\"}\nthen\nsay Over.")
			path, call, reason := e.write("old/a", ""), e.prompt("tidy"), "end_turn"
			request := e.until(func(m gjson.Result) bool { return m.Get("method").Str == "session/request_permission" })
			e.want(request, "params.toolCall.title", "rm -r old", "params.options.#.kind", `["allow_once","allow_always","reject_once"]`)
			switch answer {
			case "elsewhere":
				e.run("approve", e.id)
				e.want(e.until(func(m gjson.Result) bool { return m.Get("method").Str == "$/cancel_request" }), "params.requestId", request.Get("id").Raw)
			case "cancel":
				reason = "cancelled"
				e.cancel()
			default:
				fmt.Fprintf(e.input, `{"jsonrpc":"2.0","id":%s,"result":{"outcome":{"outcome":"selected","optionId":%q}}}`+"\n", request.Get("id").Raw, answer)
			}
			e.ends(call, reason)
			results := e.updates("tool_call_update")
			e.want(results[len(results)-1], "status", map[bool]string{true: "completed", false: "failed"}[removed])
			if answer == "cancel" {
				e.want(results[len(results)-1], "content", "not run")
			}
			if _, err := os.Stat(path); os.IsNotExist(err) != removed {
				t.Errorf("the file: %v", err)
			}
		})
	}
}

func TestACPEndsAPromptWithAForm(t *testing.T) {
	e := newEditor(t, `
		when book
		call ask_user {"question":"Where?","fields":[{"name":"city"},{"name":"nights","type":"number"}]}
		then
		expect {"city":"Rome","nights":3}
		call hand_off_to {"to":"tutor","message":"teach Italian"}
		when teach Italian
		say Ciao.<handback />`)
	e.ends(e.prompt("book"), "end_turn")
	const form = "**commander asks:** Where?\n- city (text)\n- nights (number)\n\nAnswer like this: `city=…, nights=…`"
	e.wantText("agent_message", form)
	e.want(e.reply(e.prompt("city=Rome, nights=many")), "error.message", "still open")
	e.ends(e.prompt("city=Rome, nights=3"), "end_turn")
	e.wantText("agent_message", form+"**tutor:**\n\nCiao.")
}

func TestACPSteersAndCancels(t *testing.T) {
	e := newEditor(t, "when first\nhold a\nsay One.\nwhen second\nsay Two.\nwhen third\nhold b\nwhen fourth\nsay Four.")
	first := e.prompt("first")
	e.awaitHold("a")
	second := e.prompt("second")
	for !strings.Contains(e.run("replay", e.id), "second") {
		time.Sleep(5 * time.Millisecond)
	}
	e.model.Release("a")
	e.ends(first, "end_turn")
	e.ends(second, "end_turn")
	e.wantText("agent_message", "One.\n\nTwo.")

	third := e.prompt("third")
	e.awaitHold("b")
	e.cancel()
	fourth := e.prompt("fourth")
	e.ends(third, "cancelled")
	e.ends(fourth, "end_turn")
	hasty := e.prompt("third")
	e.cancel()
	e.ends(hasty, "cancelled")
	e.want(gjson.Parse(e.run("status", "--json", e.id)), "state", "idle")
}

func TestACPShowsWhatAnotherWindowDid(t *testing.T) {
	e := newEditor(t, "when first\nsay One.\nwhen there\nsay Two.")
	e.ends(e.prompt("first"), "end_turn")
	e.run("run", "--conversation", e.id, "there")
	e.ends(e.prompt("first"), "end_turn")
	e.wantText("user_message", "there")
	e.wantText("agent_message", "One.Two.\n\nOne.")
	e.run("delete", e.id)
	e.want(e.reply(e.prompt("first")), "error.message", "has been deleted")
}

func TestACPSurvivesAKilledHost(t *testing.T) {
	e := newEditor(t, "when go\nsay Looking.\ncall search_files {\"pattern\":\"*\"}\nthen\nhold a\nsay Done.")
	call := e.prompt("go")
	e.awaitHold("a")
	e.crashHost()
	e.model.Release("a")
	e.ends(call, "end_turn")
	e.wantText("agent_message", "Looking.\n\nDone.")
}

func TestACPStopsTheTurnOfAnEditorThatLeaves(t *testing.T) {
	for name, leave := range map[string]func(*editor){
		"pipes":  func(e *editor) { _, _ = e.output.Close(), e.input.Close() },
		"signal": func(e *editor) { _ = e.process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			e := newEditor(t, "when work\nhold a\nwhen go\ncall dispatch_to {\"to\":\"coder\",\"message\":\"work\"}")
			e.prompt("go")
			e.awaitHold("a")
			leave(e)
			if err := e.exit(); err != nil {
				t.Error(err)
			}
			if replay := e.run("replay", e.id); !strings.Contains(replay, "turn 1 stopped") {
				t.Error(replay)
			}
		})
	}
}

func TestACPSaysWhatToDo(t *testing.T) {
	e := newEditor(t, "when hello\nsay Hi.\nwhen bad\nfail 400 no such thing")
	e.want(e.reply(e.call("session/new", `{"cwd":"here","mcpServers":[]}`)), "error.message", "absolute path")
	e.want(e.reply(e.call("session/load", `{"sessionId":"aaaaaaaaaaaa","cwd":%q,"mcpServers":[]}`, e.dir)), "error.message", "orkas list")
	e.want(e.reply(e.call("session/prompt", `{"sessionId":"x","prompt":[]}`)), "error.message", "session/new")
	e.want(e.reply(e.call("session/list", `{}`)), "error.code", "-32601")
	e.want(e.reply(e.prompt("bad")), "error.message", "no such thing")
	e.ends(e.open(`{"name":"broken","command":"/bin/false","args":[],"env":[]}`).prompt("hello"), "end_turn")

	keyless := *e.terminal
	keyless.env = slices.DeleteFunc(slices.Clone(e.env), func(v string) bool { return strings.HasPrefix(v, "OPENAI_") || strings.HasPrefix(v, "ORKAS_MODEL") })
	e = startEditor(&keyless).open("")
	e.want(e.reply(e.prompt("hello")), "error.message", "OPENAI_API_KEY")
}
