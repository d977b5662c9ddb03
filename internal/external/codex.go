package external

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	acp "github.com/coder/acp-go-sdk"

	"orkas/events"
	"orkas/internal/version"
	"orkas/providers"
)

// codexSession is one thread of `codex app-server`.
type codexSession struct {
	link
	peer   *peer
	thread string
	// finished takes the outcome of each turn.
	finished chan error

	mu   sync.Mutex
	turn string
	// items are the calls under way, which a request for approval names only by id.
	items map[string]codexItem
	used  *events.Usage
}

func newCodex(l link) session {
	s := &codexSession{link: l, finished: make(chan error, 1), items: map[string]codexItem{}}
	s.peer = connect(l, s.notified, s.asked)
	return s
}

func (s *codexSession) open(ctx context.Context, workspace string) error {
	_, err := request[struct{}](ctx, s.peer, "initialize", object{"clientInfo": object{"name": "orkas", "version": version.Number}})
	if err == nil {
		err = s.peer.SendNotification(ctx, "initialized", nil)
	}
	if err != nil {
		return err
	}
	settings := object{}
	if b := s.bridge; b != nil {
		// Orkas asks for what its own tools need, and the user may take long to answer.
		settings["mcp_servers."+bridgeName] = object{
			"command": b.program, "args": b.args, "env": object{CredentialVariable: b.credential},
			"required": true, "default_tools_approval_mode": "approve", "tool_timeout_sec": bridgePatience.Seconds(),
		}
	}
	opened, err := request[struct{ Thread struct{ ID string } }](ctx, s.peer, "thread/start", object{"cwd": workspace, "config": settings})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thread = opened.Thread.ID
	return err
}

func (s *codexSession) prompt(ctx context.Context, text string) error {
	if _, err := request[struct{}](ctx, s.peer, "turn/start", object{"threadId": s.thread, "input": []object{{"type": "text", "text": text}}}); err != nil {
		return err
	}
	return s.peer.await(ctx, s.finished)
}

func (s *codexSession) interrupt(ctx context.Context) {
	s.mu.Lock()
	turn := s.turn
	s.mu.Unlock()
	if turn != "" {
		_, _ = request[struct{}](ctx, s.peer, "turn/interrupt", object{"threadId": s.thread, "turnId": turn}) // it may have ended
	}
}

func (s *codexSession) usage() *events.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}

type codexNote struct {
	ThreadID, Delta string
	Item            codexItem
	Turn            struct {
		ID, Status string
		Error      struct{ Message string }
	}
	TokenUsage struct {
		Total struct{ InputTokens, CachedInputTokens, OutputTokens int }
	}
}

func (s *codexSession) notified(method string, params json.RawMessage) {
	var note codexNote
	_ = json.Unmarshal(params, &note) // a field of another shape is left empty
	own := s.record(method, &note)
	call, isCall := note.Item.call(s.bridge)
	switch {
	case method == "item/started" && isCall:
		s.listener.Began(call)
	case method == "item/completed" && isCall:
		s.listener.Began(call)
		s.listener.Ended(call.ID, note.Item.output(), cmp.Or(note.Item.Status, "completed") != "completed")
	case !own: // a sub-agent's words are for Codex
	case method == "item/agentMessage/delta":
		s.listener.Wrote(providers.Delta{Text: note.Delta})
	case method == "item/completed" && note.Item.Type == "agentMessage":
		s.listener.Wrote(providers.Delta{Text: "\n\n"})
	case method == "item/reasoning/summaryTextDelta", method == "item/reasoning/textDelta":
		s.listener.Wrote(providers.Delta{Reasoning: note.Delta})
	case method == "turn/completed":
		settle(s.finished, note.Turn.Status == "failed", note.Turn.Error.Message)
	}
}

// record keeps what later messages refer to, and reports whether the note is of this session's own thread.
func (s *codexSession) record(method string, note *codexNote) (own bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own = note.ThreadID == s.thread
	switch total := note.TokenUsage.Total; {
	case method == "item/started":
		s.items[note.Item.ID] = note.Item
	case method == "item/completed":
		delete(s.items, note.Item.ID)
	case own && method == "turn/started":
		s.turn = note.Turn.ID
	case own && method == "turn/completed":
		s.turn = ""
	case own && method == "thread/tokenUsage/updated":
		s.used = &events.Usage{InputTokens: total.InputTokens, OutputTokens: total.OutputTokens, CachedTokens: total.CachedInputTokens}
	}
	return own
}

func (s *codexSession) asked(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	var ask struct {
		ItemID, Command, Reason, GrantRoot, ServerName, Message string
		Permissions, NetworkApprovalContext                     json.RawMessage
		RequestedSchema                                         *struct{ Required []string }
	}
	if err := json.Unmarshal(params, &ask); err != nil {
		return nil, acp.NewInvalidParams(err.Error())
	}
	s.mu.Lock()
	item := s.items[ask.ItemID]
	s.mu.Unlock()
	allowed := func(subject ...string) bool {
		call, isCall := item.call(s.bridge)
		if !isCall {
			call = Call{Call: events.Call{ID: events.NewID(), Tool: "permission"}, Title: subject[0]}
		}
		err := s.listener.Permit(ctx, call, strings.Join(slices.DeleteFunc(append(subject, ask.Reason), func(line string) bool { return line == "" }), "\n"))
		if !isCall {
			s.listener.Ended(call.ID, map[bool]string{true: "allowed", false: "denied"}[err == nil], err != nil)
		}
		return err == nil
	}
	decision := map[bool]string{true: "accept", false: "decline"}
	switch method {
	case "item/commandExecution/requestApproval":
		return object{"decision": decision[allowed(cmp.Or(ask.Command, item.Command), strings.TrimPrefix(string(ask.NetworkApprovalContext), "null"))]}, nil
	case "item/fileChange/requestApproval":
		return object{"decision": decision[allowed(item.patch(), ask.GrantRoot)]}, nil
	case "item/permissions/requestApproval":
		if !allowed(string(ask.Permissions)) {
			ask.Permissions = json.RawMessage("{}")
		}
		return object{"permissions": ask.Permissions, "scope": "turn"}, nil
	case "mcpServer/elicitation/request": // a form with nothing to fill in is a yes or a no
		yes := ask.RequestedSchema != nil && len(ask.RequestedSchema.Required) == 0 && allowed(ask.ServerName+": "+ask.Message)
		return object{"action": decision[yes], "content": object{}}, nil
	}
	return nil, acp.NewMethodNotFound(method)
}
