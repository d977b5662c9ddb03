//go:build linux && interop

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// installMCP returns the folder with the programs of the protocol's own packages. They need Node.js 22.
func installMCP(t *testing.T) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	folder := filepath.Join(cache, "orkas-interop", "mcp")
	install := exec.Command("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", "--prefix", folder,
		"@modelcontextprotocol/server-everything@2026.8.31", "@modelcontextprotocol/server-filesystem@2026.8.31", "@modelcontextprotocol/conformance@0.1.16")
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return filepath.Join(folder, "node_modules", ".bin")
}

func TestInteropMCPEverything(t *testing.T) {
	program := filepath.Join(installMCP(t), "mcp-server-everything")
	for mode, path := range map[string]string{"stdio": "", "streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(mode, func(t *testing.T) {
			tm := newTerminal(t, `when hello
call mcp__custom_all__get-sum {"a":2,"b":3}
call mcp__custom_all__get-tiny-image {}
call mcp__custom_all__get-structured-content {"location":"Chicago"}
call mcp__custom_all__trigger-long-running-operation {"duration":1,"steps":2}
call mcp__custom_all__get-resource-links {"count":2}
call mcp_read {"connector":"all","uri":"demo://resource/dynamic/text/1"}
call mcp_read {"connector":"all","prompt":"args-prompt","arguments":{"city":"Oslo"}}
then
expect The sum of 2 and 3 is 5
images 1
expect "humidity"
expect operation completed
expect [resource demo://
expect Resource 1
expect weather in Oslo
say Done.`)
			if path == "" {
				tm.run("mcp", "add", "all", "--", program, mode)
			} else {
				tm.run("mcp", "add", "all", "http://"+serveEverything(t, program, mode)+path)
			}
			if reply := tm.run("run", "--approve", "all", "hello"); reply != "Done." {
				t.Error(reply)
			}
			t.Log(tm.run("mcp", "list"))
		})
	}
}

func serveEverything(t *testing.T, program, mode string) (address string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address, _ = free.Addr().String(), free.Close()
	server := exec.CommandContext(t.Context(), program, mode)
	server.Env = []string{"PATH=" + os.Getenv("PATH"), fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port)}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	if !eventually(func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	}) {
		t.Fatal("the server does not listen")
	}
	return address
}

func TestInteropMCPFilesystem(t *testing.T) {
	folder := t.TempDir()
	tm := newTerminal(t, strings.ReplaceAll(`when hello
call mcp__custom_files__write_file {"path":"@/a.txt","content":"one"}
call mcp__custom_files__edit_file {"path":"@/a.txt","edits":[{"oldText":"one","newText":"two"}]}
call mcp__custom_files__list_directory {"path":"@"}
call mcp__custom_files__read_text_file {"path":"@/../b.txt"}
then
expect [FILE] a.txt
expect Access denied
say Done.`, "@", folder))
	tm.run("mcp", "add", "files", "--", filepath.Join(installMCP(t), "mcp-server-filesystem"), folder)
	tm.run("run", "--approve", "all", "hello")
	if text, _ := os.ReadFile(filepath.Join(folder, "a.txt")); string(text) != "two" {
		t.Errorf("the file holds %q", text)
	}
}

// conformanceUser does what a user would: add the server, call its tool, and sign in again when told to.
const conformanceUser = `
given() { echo "$MCP_CONFORMANCE_CONTEXT" | sed -n 's/.*"'$1'":"\([^"]*\)".*/\1/p'; }
id=$(given client_id)
case $MCP_CONFORMANCE_SCENARIO in */basic-cimd) id=https://conformance-test.local/client-metadata.json; esac
orkas mcp add it "$1" --client-id "$id" --client-secret "$(given client_secret)" || exit
tool=$(orkas mcp show it | awk '$1 == "tool" { print $2; exit }')
[ -z "$tool" ] || orkas mcp call it $tool '{"a":2,"b":3}' || { orkas mcp login it && orkas mcp call it $tool; }
`

func TestInteropMCPConformance(t *testing.T) {
	program, user := filepath.Join(installMCP(t), "conformance"), filepath.Join(t.TempDir(), "user.sh")
	_, path := stubAndBrowser(t)
	listed, err := exec.Command(program, "list", "--client").Output()
	if err != nil || os.WriteFile(user, []byte(conformanceUser), 0o600) != nil {
		t.Fatal("the suite does not start:", err)
	}
	unsupported := regexp.MustCompile("elicitation|client-credentials|cross-app-access")
	for _, found := range regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(string(listed), -1) {
		t.Run(found[1], func(t *testing.T) {
			if unsupported.MatchString(found[1]) {
				t.Skip("Orkas does not have this part of the protocol")
			}
			run := exec.Command(program, "client", "--command", "sh "+user, "--scenario", found[1])
			run.Dir = t.TempDir()
			run.Env = append(environment(run.Dir, ""), "PATH="+path)
			if output, err := run.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
}
