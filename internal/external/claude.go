package external

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"orkas/events"
	"orkas/providers"
)

// claudeSession speaks Claude Code's stream-json, whose control requests carry its questions about permission.
type claudeSession struct {
	link
	// answered takes the outcome of each control request, and finished that of each prompt.
	answered, finished chan error
	output

	writing sync.Mutex
	mu      sync.Mutex
	used    *events.Usage
}

func newClaude(l link) session {
	s := &claudeSession{link: l, answered: make(chan error, 1), finished: make(chan error, 1), output: output{ended: make(chan struct{})}}
	go func() {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		s.lost = eachLine(l.stdout, func(line []byte) { s.read(ctx, line) })
		close(s.ended)
	}()
	return s
}

func (s *claudeSession) send(message object) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = fmt.Fprintln(s.stdin, encode(message)) // if it has gone, its output ends too
}

func (s *claudeSession) control(request object) {
	s.send(object{"type": "control_request", "request_id": events.NewID(), "request": request})
}

func (s *claudeSession) open(ctx context.Context, _ string) error {
	s.control(object{"subtype": "initialize"})
	b := s.bridge
	if err := s.await(ctx, s.answered); err != nil || b == nil {
		return err
	}
	s.control(object{"subtype": "mcp_set_servers", "servers": object{
		bridgeName: object{"type": "stdio", "command": b.program, "args": b.args, "env": object{CredentialVariable: b.credential}},
	}})
	return s.await(ctx, s.answered)
}

func (s *claudeSession) prompt(ctx context.Context, text string) error {
	s.send(object{"type": "user", "message": object{"role": "user", "content": text}})
	return s.await(ctx, s.finished)
}

func (s *claudeSession) interrupt(context.Context) { s.control(object{"subtype": "interrupt"}) }

func (s *claudeSession) usage() *events.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}

// claudeBlock is a block of a message, or a request to use a tool.
type claudeBlock struct {
	Type, Subtype, ID, Name string
	ToolName                string `json:"tool_name"`
	ToolUseID               string `json:"tool_use_id"`
	IsError                 bool   `json:"is_error"`
	Input, Content          json.RawMessage
}

type claudeLine struct {
	Type, Subtype, Result string
	Errors                []string
	IsError               bool   `json:"is_error"`
	RequestID             string `json:"request_id"`
	// Parent is set on what a sub-agent says.
	Parent   string `json:"parent_tool_use_id"`
	Request  claudeBlock
	Response struct{ Error string }
	Message  struct{ Content []claudeBlock }
	Event    struct {
		Type  string
		Delta struct{ Text, Thinking string }
	}
	// Cost and ModelUsage are the session's so far.
	Cost       float64 `json:"total_cost_usd"`
	ModelUsage map[string]struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int }
}

func (s *claudeSession) read(ctx context.Context, raw []byte) {
	var line claudeLine
	_ = json.Unmarshal(raw, &line) // a field of another shape is left empty
	switch line.Type {
	case "stream_event":
		if line.Event.Type == "message_stop" {
			line.Event.Delta.Text = "\n\n"
		}
		if line.Parent == "" {
			s.listener.Wrote(providers.Delta{Text: line.Event.Delta.Text, Reasoning: line.Event.Delta.Thinking})
		}
	case "assistant", "user":
		for _, block := range line.Message.Content {
			if block.Type == "tool_use" && !s.bridged(block.Name) {
				s.listener.Began(claudeCall(block.ID, block.Name, block.Input))
			} else if block.Type == "tool_result" {
				s.listener.Ended(block.ToolUseID, blockText(block.Content), block.IsError)
			}
		}
	case "control_request":
		go s.answer(ctx, line.RequestID, line.Request)
	case "control_response":
		settle(s.answered, line.Response.Error != "", line.Response.Error)
	case "result":
		s.count(&line)
		settle(s.finished, line.IsError, cmp.Or(line.Result, strings.Join(line.Errors, "; "), line.Subtype))
	}
}

func (s *claudeSession) count(result *claudeLine) {
	used := &events.Usage{CostUSD: &result.Cost}
	for _, u := range result.ModelUsage {
		used = used.Plus(&events.Usage{
			InputTokens: u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens, OutputTokens: u.OutputTokens,
			CachedTokens: u.CacheReadInputTokens, CacheWriteTokens: u.CacheCreationInputTokens, CostUSD: new(0.0),
		})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used = used
}

func (s *claudeSession) bridged(name string) bool {
	tool, ours := strings.CutPrefix(name, bridgePrefix)
	return ours && s.bridge.offers(tool)
}

func (s *claudeSession) answer(ctx context.Context, id string, ask claudeBlock) {
	response := object{"subtype": "success", "request_id": id, "response": object{"behavior": "allow", "updatedInput": ask.Input}}
	switch {
	case ask.Subtype != "can_use_tool":
		response = object{"subtype": "error", "request_id": id, "error": "Orkas does not answer " + ask.Subtype}
	case s.bridged(ask.ToolName): // Orkas asks for what its own tools need
	case ask.ToolName == "AskUserQuestion":
		response["response"] = object{"behavior": "deny", "message": "No form can be shown here: put the question in your reply."}
	default:
		if err := s.listener.Permit(ctx, claudeCall(ask.ToolUseID, ask.ToolName, ask.Input), spell(ask.Input)); err != nil {
			response["response"] = object{"behavior": "deny", "message": err.Error()}
		}
	}
	s.send(object{"type": "control_response", "response": response})
}

func claudeCall(id, tool string, input json.RawMessage) Call {
	var named struct {
		Path string `json:"file_path"`
	}
	_ = json.Unmarshal(input, &named) // most tools name no file
	call := Call{Call: events.Call{ID: id, Tool: tool, Arguments: string(input)}, Title: named.Path}
	if slices.Contains([]string{"Write", "Edit", "MultiEdit"}, tool) {
		call.Writes = []string{named.Path}
	}
	return call
}
