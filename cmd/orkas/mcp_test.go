//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// stubAndBrowser returns the path of the stub server, and a PATH on which the browser only follows its link.
func stubAndBrowser(t testing.TB) (stub, path string) {
	stub, err := os.Executable()
	folder := t.TempDir()
	if err != nil || os.Symlink(stub, filepath.Join(folder, "xdg-open")) != nil {
		t.Fatal("the test binary cannot be linked to", err)
	}
	return stub, strings.Join([]string{folder, filepath.Dir(binary), os.Getenv("PATH")}, ":")
}

// TestConnectorScripts runs testdata/mcp/*.txtar, with the stub at $STUB and the remote server at $REMOTE.
func TestConnectorScripts(t *testing.T) {
	stub, path := stubAndBrowser(t)
	runScripts(t, "testdata/mcp", "STUB="+stub, "PATH="+path, "REMOTE="+startRemote(t))
}

func TestOddToolsAreOfferedAsProvidersTakeThem(t *testing.T) {
	t.Parallel()
	stub, _ := stubAndBrowser(t)
	tm := newTerminal(t, "when hello\nsay Hi.")
	tm.run("mcp", "add", "odd", "-e", "LOG="+t.TempDir()+"/log", "--", stub, "stub", "odd")
	tm.run("run", "hello")
	schemas := map[string]string{}
	for _, tool := range gjson.GetBytes(tm.model.Requests()[0].Body, "tools").Array() {
		if tool.Get("function").Exists() {
			tool = tool.Get("function")
		}
		if name, ours := strings.CutPrefix(tool.Get("name").Str, "mcp__custom_odd__"); ours {
			schemas[name] = tool.Get("parameters").Raw
		}
		if name := tool.Get("name").Str; !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(name) {
			t.Errorf("a provider refuses the name %q", name)
		}
	}
	for name, want := range map[string]string{
		"a_b":    `{"properties":{},"required":[],"type":"object"}`,
		"nested": `{"properties":{"more":{"properties":{},"type":"object"},"rows":{"items":{},"type":"array"}},"required":[],"type":"object"}`,
		"choice": `{"properties":{"id":{"type":"string"},"url":{"type":"string"}},"required":[],"type":"object"}`,
	} {
		if schemas[name] != want || len(schemas) != 5 {
			t.Errorf("%s is not %s among %v", name, want, schemas)
		}
	}
}

func TestSchemasStayOutOfRequestsPastAFewDozenTools(t *testing.T) {
	t.Parallel()
	stub, _ := stubAndBrowser(t)
	tm := newTerminal(t, `when hello
call mcp_find {"query":"task 137"}
then
expect mcp__custom_big__task_137: Does task 137
expect "marker"
call mcp_call {"tool":"mcp__custom_big__task_137","arguments":"{\"marker\":\"m\"}"}
call mcp_call {"tool":"mcp__custom_big__task_2","arguments":{"marker":"n"}}
then
expect task_137 got {"marker":"m"}
expect task_2 got {"marker":"n"}
say Done.`)
	tm.run("mcp", "add", "big", "-e", "LOG="+t.TempDir()+"/log", "--", stub, "stub", "200")
	tm.run("run", "--approve", "all", "hello")
	for _, request := range tm.model.Requests() {
		if tools := gjson.GetBytes(request.Body, "tools").Raw; strings.Contains(tools, "task_1") || !strings.Contains(tools, "custom_big") {
			t.Errorf("the tools are %.2000s", tools)
		}
	}
}

func TestACPUsesTheEditorsServers(t *testing.T) {
	stub, _ := stubAndBrowser(t)
	e := newEditor(t, `when hello
call mcp_call {"tool":"mcp__custom_ide__echo"}
then
expect echo got {}
call mcp_call {"tool":"mcp__custom_far__ping"}
then
expect pong
say Done.`)
	log := t.TempDir() + "/log"
	e.open(fmt.Sprintf(`{"name":"IDE","command":%q,"args":["stub","plain"],"env":[{"name":"LOG","value":%q}]},{"type":"sse","name":"far","url":%q,"headers":[]}`,
		stub, log, startRemote(t)+"/sse"))
	call := e.prompt("hello")
	answer := func(shown, offered, choice string) {
		request := e.until(func(m gjson.Result) bool {
			return m.Get("method").Str == "session/request_permission" && strings.Contains(m.Raw, shown)
		})
		e.want(request, "params.options.#.optionId", offered)
		if _, err := os.Stat(log); err == nil && choice == "allowed_once" {
			t.Error("the server has started before the answer")
		}
		fmt.Fprintf(e.input, `{"jsonrpc":"2.0","id":%s,"result":{"outcome":{"outcome":"selected","optionId":%q}}}`+"\n", request.Get("id").Raw, choice)
	}
	answer(stub+" stub plain", `["allowed_once","allowed_for_run","denied"]`, "allowed_once")
	answer("Its server: http://127.0.0.1", `["allowed_for_run","allowed_always","denied"]`, "allowed_always")
	e.ends(call, "end_turn")
	if allowed, stored := e.run("permission", "list"), e.run("mcp", "list"); !strings.Contains(allowed, "custom_far from the editor") || stored != "" {
		t.Error(allowed, stored)
	}
}
