package external

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"orkas/internal/tools"
	"orkas/providers"
)

// transcript is a Listener that denies whatever speaks of rm.
type transcript struct {
	sync.Mutex
	strings.Builder
}

func (t *transcript) note(format string, args ...any) {
	t.Lock()
	defer t.Unlock()
	fmt.Fprintf(t, format, args...)
}

func (t *transcript) Wrote(d providers.Delta) { t.note("%s", strings.TrimSpace(d.Reasoning+d.Text)) }
func (t *transcript) Began(c Call)            { t.note("[%s %v]", c.Tool, c.Writes) }
func (t *transcript) Ended(_, output string, failed bool) {
	t.note("(%s %v)", output, failed)
}

func (t *transcript) Permit(_ context.Context, _ Call, subject string) error {
	if t.note("<%s>", subject); strings.Contains(subject, "rm") {
		return errors.New("no")
	}
	return nil
}

// play is the agent's side of one prompt. A line after "< " must be in the next message
// that it gets, and any other is sent, with $ID for the id of the last request.
func play(t *testing.T, speak func(link) session, script string) (heard string, s session, err error) {
	theirIn, ourIn := io.Pipe()
	ourOut, theirOut := io.Pipe()
	var playing sync.WaitGroup
	defer playing.Wait()
	playing.Go(func() {
		defer theirIn.Close()
		var last struct{ ID json.RawMessage }
		messages := bufio.NewScanner(theirIn)
		for line := range strings.Lines(strings.TrimSpace(script) + "\n") {
			if want, ok := strings.CutPrefix(line, "< "); !ok {
				_, _ = io.WriteString(theirOut, strings.ReplaceAll(line, "$ID", string(last.ID)))
			} else if messages.Scan(); !strings.Contains(messages.Text(), strings.TrimSpace(want)) {
				t.Errorf("%s lacks %s", messages.Text(), want)
			} else if strings.Contains(messages.Text(), `"method"`) {
				_ = json.Unmarshal(messages.Bytes(), &last)
			}
		}
	})
	defer theirOut.Close()
	listener := &transcript{}
	s = speak(link{ourIn, ourOut, listener, &Bridge{credential: "sesame", tools: tools.Set{{Signature: tools.Signature{Name: "skill"}}}}})
	if err = s.open(t.Context(), "/w"); err == nil {
		err = s.prompt(t.Context(), "Go")
	}
	return listener.String(), s, err
}

func TestCodex(t *testing.T) {
	heard, s, err := play(t, newCodex, `
< "initialize"
{"id":$ID,"result":{}}
< "initialized"
< "ORKAS_BRIDGE_CREDENTIAL":"sesame"
{"id":$ID,"result":{"thread":{"id":"t"}}}
< "text":"Go"
{"id":$ID,"result":{}}
{"method":"item/agentMessage/delta","params":{"threadId":"t","delta":"Hello"}}
{"method":"item/agentMessage/delta","params":{"threadId":"child","delta":"Psst"}}
{"method":"item/started","params":{"threadId":"t","item":{"type":"mcpToolCall","id":"1","server":"orkas","tool":"skill"}}}
{"method":"item/started","params":{"threadId":"t","item":{"type":"fileChange","id":"2","changes":[{"path":"/w/a","diff":"+x\n"}]}}}
{"id":7,"method":"item/fileChange/requestApproval","params":{"itemId":"2","reason":null}}
< "decision":"accept"
{"id":8,"method":"item/commandExecution/requestApproval","params":{"itemId":"3","command":"rm a","reason":"Why not"}}
< "decision":"decline"
{"id":9,"method":"item/permissions/requestApproval","params":{"permissions":{"write":["/farm"]}}}
< "permissions":{}
{"id":10,"method":"item/unheard/of","params":{}}
< "error"
{"method":"thread/tokenUsage/updated","params":{"threadId":"t","tokenUsage":{"total":{"inputTokens":9,"outputTokens":2}}}}
{"method":"turn/completed","params":{"threadId":"child","turn":{"status":"completed"}}}
{"method":"turn/completed","params":{"threadId":"t","turn":{"status":"failed","error":{"message":"Log in"}}}}`)
	want := "Hello[apply_patch [/w/a]]</w/a\n+x><rm a\nWhy not>(denied true)<{\"write\":[\"/farm\"]}>(denied true)"
	if heard != want || fmt.Sprint(err) != "Log in" || s.usage().InputTokens != 9 {
		t.Errorf("%q, %v, %+v", heard, err, s.usage())
	}
}

func TestClaude(t *testing.T) {
	heard, s, err := play(t, newClaude, `
< "initialize"
{"type":"control_response","response":{"subtype":"success"}}
< "ORKAS_BRIDGE_CREDENTIAL":"sesame"
{"type":"control_response","response":{"subtype":"success"}}
< "content":"Go"
{"type":"stream_event","parent_tool_use_id":null,"event":{"delta":{"text":"Hello"}}}
{"type":"stream_event","parent_tool_use_id":"child","event":{"delta":{"text":"Psst"}}}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"mcp__orkas__skill"},{"type":"tool_use","id":"2","name":"Write","input":{"file_path":"/w/a"}}]}}
{"type":"control_request","request_id":"a","request":{"subtype":"can_use_tool","tool_name":"mcp__orkas__skill","input":{}}}
< "behavior":"allow"
{"type":"control_request","request_id":"b","request":{"subtype":"can_use_tool","tool_name":"mcp__orkas__other__skill","input":{"a":"x\ny","command":"rm a"}}}
< "behavior":"deny"
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"2","is_error":true,"content":[{"text":"Full"}]}]}}
{"type":"result","total_cost_usd":0.5,"modelUsage":{"m":{"inputTokens":1,"cacheReadInputTokens":8}}}`)
	if used := s.usage(); heard != "Hello[Write [/w/a]]<rm a\na: x\n    y>(Full true)" || err != nil || used.InputTokens != 9 || *used.CostUSD != 0.5 {
		t.Errorf("%q, %v, %+v", heard, err, used)
	}
}

func TestACPLeavesOutOnlyTheEchoOfABridgeCall(t *testing.T) {
	heard, _, err := play(t, newACP, `
< "initialize"
{"id":$ID,"result":{"protocolVersion":1}}
< "value":"sesame"
{"id":$ID,"result":{"sessionId":"s"}}
< "text":"Go"
{"method":"session/update","params":{"update":{"sessionUpdate":"tool_call","toolCallId":"1","title":"orkas_skill","kind":"other","status":"in_progress"}}}
{"method":"session/update","params":{"update":{"sessionUpdate":"tool_call","toolCallId":"2","title":"orkas_skill","kind":"execute","status":"in_progress"}}}
{"id":"a","method":"session/request_permission","params":{"toolCall":{"toolCallId":"1"},"options":[{"optionId":"ever","kind":"allow_always","name":"Always"}]}}
< "outcome":"cancelled"
{"id":$ID,"result":{"stopReason":"max_tokens"}}`)
	if heard != "[orkas_skill []]<orkas_skill>" || fmt.Sprint(err) != "it stopped early, for max_tokens" {
		t.Errorf("%q, %v", heard, err)
	}
}

func TestARefusalAndAnOverlongLineAreExplained(t *testing.T) {
	for answer, want := range map[string]string{
		`{"id":$ID,"error":{"code":-32000,"message":"Authentication required"}}`: "Authentication required",
		`{"id":$ID,"result":{"protocolVersion":2}}`:                              "it speaks version 2 of ACP, and Orkas version 1",
		strings.Repeat("x", maxLineBytes+1):                                      "it sent a message of more than 10 MiB",
	} {
		if _, _, err := play(t, newACP, "< initialize\n"+answer); fmt.Sprint(err) != want {
			t.Errorf("%.50s: %v", answer, err)
		}
	}
}
