package external

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	acp "github.com/coder/acp-go-sdk"

	"orkas/events"
	"orkas/internal/version"
	"orkas/providers"
)

// acpSession is a client of the Agent Client Protocol that offers no files or terminals of its own.
type acpSession struct {
	link
	peer *peer
	id   acp.SessionId

	mu    sync.Mutex
	calls map[acp.ToolCallId]*acpCall
	used  *events.Usage
	cost  *float64
}

func newACP(l link) session {
	s := &acpSession{link: l, calls: map[acp.ToolCallId]*acpCall{}}
	s.peer = connect(l, s.notified, s.asked)
	return s
}

func (s *acpSession) open(ctx context.Context, workspace string) error {
	agent, err := request[acp.InitializeResponse](ctx, s.peer, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber, ClientInfo: &acp.Implementation{Name: "orkas", Version: version.Number},
	})
	if err != nil {
		return err
	} else if agent.ProtocolVersion != acp.ProtocolVersionNumber {
		return fmt.Errorf("it speaks version %d of ACP, and Orkas version %d", agent.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	servers := []acp.McpServer{}
	if b := s.bridge; b != nil {
		servers = append(servers, acp.McpServer{Stdio: &acp.McpServerStdio{
			Name: bridgeName, Command: b.program, Args: b.args, Env: []acp.EnvVariable{{Name: CredentialVariable, Value: b.credential}},
		}})
	}
	opened, err := request[struct{ SessionID acp.SessionId }](ctx, s.peer, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: workspace, McpServers: servers})
	s.id = opened.SessionID
	return err
}

func (s *acpSession) prompt(ctx context.Context, text string) error {
	answer, err := request[acp.PromptResponse](ctx, s.peer, acp.AgentMethodSessionPrompt, acp.PromptRequest{SessionId: s.id, Prompt: []acp.ContentBlock{acp.TextBlock(text)}})
	if u := answer.Usage; u != nil {
		cached, written := int(*cmp.Or(u.CachedReadTokens, new(int64))), int(*cmp.Or(u.CachedWriteTokens, new(int64)))
		s.used = s.used.Plus(&events.Usage{InputTokens: int(u.InputTokens) + cached + written, OutputTokens: int(u.OutputTokens), CachedTokens: cached, CacheWriteTokens: written})
	}
	if err == nil && answer.StopReason != acp.StopReasonEndTurn && answer.StopReason != acp.StopReasonCancelled {
		return fmt.Errorf("it stopped early, for %s", answer.StopReason)
	}
	return err
}

func (s *acpSession) interrupt(ctx context.Context) {
	_ = s.peer.SendNotification(ctx, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: s.id}) // the prompt fails too
}

func (s *acpSession) usage() *events.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cost != nil {
		s.used = cmp.Or(s.used, &events.Usage{})
		s.used.CostUSD = s.cost
	}
	return s.used
}

func (s *acpSession) notified(method string, params json.RawMessage) {
	var note struct {
		Update struct {
			acpCall
			SessionUpdate string
			Cost          *acp.Cost
		}
	}
	if method != acp.ClientMethodSessionUpdate || json.Unmarshal(params, &note) != nil {
		return
	}
	switch update := &note.Update; update.SessionUpdate {
	case "agent_message_chunk":
		s.listener.Wrote(providers.Delta{Text: blockText(update.Content)})
	case "agent_thought_chunk":
		s.listener.Wrote(providers.Delta{Reasoning: blockText(update.Content)})
	case "tool_call", "tool_call_update":
		s.follow(s.merge(update.acpCall))
	case "usage_update":
		if update.Cost != nil && update.Cost.Currency == "USD" {
			s.mu.Lock()
			s.cost = &update.Cost.Amount
			s.mu.Unlock()
		}
	}
}

// merge returns all that is known of a call. The first title is the nearest that many agents come to a tool's name.
func (s *acpSession) merge(update acpCall) acpCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.calls[update.ToolCallID]
	if known == nil {
		known = &acpCall{ToolCallID: update.ToolCallID, echo: s.echoes(update)}
		if !strings.ContainsAny(update.Title, " ./`") {
			known.Name = update.Title
		}
		s.calls[update.ToolCallID] = known
	}
	if known.take(update); known.ended() {
		delete(s.calls, update.ToolCallID)
	}
	return *known
}

// echoes reports whether a call is the agent's own note of one to the bridge, by the names that agents give those.
func (s *acpSession) echoes(call acpCall) bool {
	name := cmp.Or(call.Name, call.Title)
	return cmp.Or(call.Kind, acp.ToolKindOther) == acp.ToolKindOther && slices.ContainsFunc([]string{
		strings.TrimPrefix(name, bridgeName+"_"), strings.TrimPrefix(name, bridgePrefix), strings.TrimSuffix(name, " ("+bridgeName+" MCP Server)"),
	}, func(tool string) bool { return tool != name && s.bridge.offers(tool) })
}

func (s *acpSession) follow(call acpCall) {
	// A call may be announced, by its tool's name alone, while the model is still writing its arguments.
	if !call.echo && (cmp.Or(call.Status, acp.ToolCallStatusPending) != acp.ToolCallStatusPending || call.hasInput() && call.Title != call.Name) {
		s.listener.Began(call.describe())
	}
	if call.ended() {
		s.listener.Ended(string(call.ToolCallID), call.output(), call.Status == acp.ToolCallStatusFailed)
	}
}

func (s *acpSession) asked(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	var ask struct {
		ToolCall acpCall
		Options  []acp.PermissionOption
	}
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	} else if err := json.Unmarshal(params, &ask); err != nil {
		return nil, acp.NewInvalidParams(err.Error())
	}
	// An option that lasts would change the agent's own settings, which the user was not asked about.
	call, wanted := s.merge(ask.ToolCall), acp.PermissionOptionKindAllowOnce
	if s.listener.Permit(ctx, call.describe(), call.subject()) != nil {
		wanted = acp.PermissionOptionKindRejectOnce
	}
	outcome := object{"outcome": "cancelled"}
	if i := slices.IndexFunc(ask.Options, func(o acp.PermissionOption) bool { return o.Kind == wanted }); i >= 0 {
		outcome = object{"outcome": "selected", "optionId": ask.Options[i].OptionId}
	}
	return object{"outcome": outcome}, nil
}
