//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	acp "github.com/coder/acp-go-sdk"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func TestExternalAgents(t *testing.T) {
	installPuppet(t)
	runScripts(t, "testdata/external")
}

// installPuppet puts on the tests' PATH `puppet`, which is an ACP agent, and `puppet mcp`, a server with the tool greet.
func installPuppet(t *testing.T) {
	self, err := os.Executable()
	link := filepath.Join(filepath.Dir(binary), "puppet")
	if err == nil {
		err = os.Symlink(self, link)
	}
	if err != nil && !os.IsExist(err) {
		t.Fatal(err)
	}
}

func init() {
	if filepath.Base(os.Args[0]) == "puppet" && slices.Contains(os.Args, "mcp") {
		greeter := server.NewMCPServer("greeter", "1")
		greeter.AddTool(mcp.NewTool("greet", mcp.WithString("who")), func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText("Greetings, " + call.GetString("who", "")), nil
		})
		_ = server.ServeStdio(greeter)
		os.Exit(0)
	} else if filepath.Base(os.Args[0]) == "puppet" {
		p := &puppet{ready: make(chan struct{}), cancelled: make(chan struct{}, 1)}
		fmt.Println("A banner, which is not JSON.")
		p.conn = acp.NewConnection(p.handle, os.Stdout, os.Stdin)
		close(p.ready)
		<-p.conn.Done()
		os.Exit(0)
	}
}

// puppet does as the first line of its request says, in orders that are set apart by " / ":
//
//	say TEXT, think TEXT   writes that
//	run COMMAND            runs it as a tool, with $PROMPT and the bridge's $FOLDER and variables, and says its output
//	ask COMMAND            does so if it is permitted
//	edit FILE              writes the file as a tool
//	open TITLE             begins a call that it never ends
//	mcp METHOD JSON        calls the bridge, and says the answer
//	flood N                writes N pieces
//	brood N                thinks N MiB
//	rant N                 writes N pieces of 9 MiB
//	measure                says how many bytes its prompt has
//	wait                   waits to be interrupted
//	die TEXT               complains and exits
type puppet struct {
	conn             *acp.Connection
	ready, cancelled chan struct{}
	bridge           acp.McpServerStdio
	calls            int
}

type fields = map[string]any

func (p *puppet) handle(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	<-p.ready
	var given struct {
		McpServers []acp.McpServerStdio
		Prompt     []struct{ Text string }
	}
	_ = json.Unmarshal(params, &given)
	switch method {
	case "session/new":
		p.bridge = append(given.McpServers, p.bridge)[0]
	case "session/cancel":
		select {
		case p.cancelled <- struct{}{}:
		default:
		}
	case "session/prompt":
		prompt := given.Prompt[0].Text
		parts := strings.Split(prompt, "The request:\n")
		orders, _, _ := strings.Cut(parts[len(parts)-1], "\n")
		for order := range strings.SplitSeq(orders, " / ") {
			if order == "wait" {
				<-p.cancelled
				return fields{"stopReason": "cancelled"}, nil
			}
			p.obey(ctx, order, prompt)
		}
		return fields{"stopReason": "end_turn", "usage": fields{"inputTokens": 700, "outputTokens": 7, "totalTokens": 707}}, nil
	}
	return fields{"protocolVersion": 1, "sessionId": "s"}, nil
}

func (p *puppet) update(ctx context.Context, kind string, update fields) {
	update["sessionUpdate"] = kind
	_ = p.conn.SendNotification(ctx, "session/update", fields{"sessionId": "s", "update": update})
}

func (p *puppet) say(ctx context.Context, text string) {
	p.update(ctx, "agent_message_chunk", fields{"content": acp.TextBlock(text)})
}

func (p *puppet) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = os.Environ()
	for _, variable := range p.bridge.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value, "FOLDER="+p.bridge.Args[1])
	}
	return cmd
}

func (p *puppet) obey(ctx context.Context, order, prompt string) {
	p.calls++
	verb, rest, _ := strings.Cut(order, " ")
	id := strconv.Itoa(p.calls)
	switch verb {
	case "say":
		p.say(ctx, rest)
	case "think":
		p.update(ctx, "agent_thought_chunk", fields{"content": acp.TextBlock(rest)})
	case "flood":
		for n, _ := strconv.Atoi(rest); n > 0; n-- {
			p.say(ctx, "x")
		}
	case "brood":
		for n, _ := strconv.Atoi(rest); n > 0; n-- {
			p.obey(ctx, "think "+strings.Repeat("x", 1<<20), prompt)
		}
	case "rant":
		for n, _ := strconv.Atoi(rest); n > 0; n-- {
			p.say(ctx, strings.Repeat("x", 9<<20))
		}
	case "measure":
		p.say(ctx, strconv.Itoa(len(prompt)))
	case "die":
		fmt.Fprintln(os.Stderr, rest)
		os.Exit(3)
	case "open":
		p.update(ctx, "tool_call", fields{"toolCallId": id, "name": "two\nlines", "title": rest, "status": "in_progress"})
	case "edit":
		path, _ := filepath.Abs(rest)
		_ = os.WriteFile(path, []byte("edited\n"), 0o600)
		p.update(ctx, "tool_call", fields{"toolCallId": id, "title": rest, "kind": "edit", "status": "completed", "locations": []fields{{"path": path}}})
	case "run", "ask":
		p.update(ctx, "tool_call", fields{"toolCallId": id, "title": "bash", "name": "bash", "kind": "execute", "rawInput": fields{}})
		p.update(ctx, "tool_call_update", fields{"toolCallId": id, "title": rest, "status": "in_progress", "rawInput": fields{"command": rest}})
		output, status := []byte("refused"), "failed"
		if verb == "run" || p.permitted(ctx, id) {
			cmd := p.command("sh", "-c", rest)
			cmd.Env = append(cmd.Env, "PROMPT="+prompt)
			output, _ = cmd.CombinedOutput()
			status = "completed"
		}
		p.update(ctx, "tool_call_update", fields{"toolCallId": id, "status": status, "content": []acp.ToolCallContent{acp.ToolContent(acp.TextBlock(string(output)))}})
		p.say(ctx, string(output))
	case "mcp":
		method, params, _ := strings.Cut(rest, " ")
		cmd := p.command(p.bridge.Command, p.bridge.Args...)
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params))
		output, _ := cmd.CombinedOutput()
		p.say(ctx, string(output))
	}
}

func (p *puppet) permitted(ctx context.Context, id string) bool {
	answer, _ := acp.SendRequest[struct{ Outcome struct{ OptionID string } }](p.conn, ctx, "session/request_permission", fields{
		"sessionId": "s", "toolCall": fields{"toolCallId": id}, "options": []fields{
			{"optionId": "always", "kind": "allow_always", "name": "Always"}, {"optionId": "yes", "kind": "allow_once", "name": "Yes"}, {"optionId": "no", "kind": "reject_once", "name": "No"},
		},
	})
	return answer.Outcome.OptionID == "yes"
}
