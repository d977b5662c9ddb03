// Package acp serves the Agent Client Protocol, version 1, by which an editor
// uses the team. One of the protocol's sessions is one conversation.
package acp

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/internal/version"
)

// The JSON-RPC error codes.
const (
	invalidParams = -32602
	internalError = -32603
)

// Serve speaks to an editor until that goes away or ctx ends, and then stops the turns that it was waiting for.
// It fails if a line was too long to read.
func Serve(ctx context.Context, dir home.Home, in io.Reader, out, log io.Writer) error {
	lines := &input{Reader: in}
	a := &agent{home: dir, sessions: map[sdk.SessionId]*session{}}
	a.mu.Lock() // requests are served from the moment that the connection is made
	a.editor = sdk.NewAgentSideConnection(a, out, lines)
	a.editor.SetLogger(slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn})))
	a.mu.Unlock()
	select {
	case <-a.editor.Done():
	case <-ctx.Done():
	}
	a.mu.Lock() // for good, so that no prompt can begin
	var stopping sync.WaitGroup
	for _, s := range a.sessions {
		stopping.Go(s.close)
	}
	stopping.Wait()
	return lines.err()
}

type agent struct {
	unsupported
	home   home.Home
	editor *sdk.AgentSideConnection

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
}

// refusal makes err the message of the protocol's error, which is the part that editors show.
func refusal(code int, err error) error {
	if err == nil {
		return nil
	}
	return sdk.NewRequestError(code, err.Error(), nil)
}

func (a *agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: 1,
		AgentInfo:       &sdk.Implementation{Name: "orkas", Title: new("Orkas"), Version: version.Number},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession: true, PromptCapabilities: sdk.PromptCapabilities{EmbeddedContext: true}, McpCapabilities: sdk.McpCapabilities{Http: true, Sse: true},
		},
		AuthMethods: []sdk.AuthMethod{},
	}, nil
}

func (a *agent) NewSession(_ context.Context, request sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	id := sdk.SessionId(events.NewID())
	_, err := a.open(id, request.Cwd, request.McpServers)
	return sdk.NewSessionResponse{SessionId: id}, refusal(invalidParams, err)
}

func (a *agent) LoadSession(ctx context.Context, request sdk.LoadSessionRequest) (response sdk.LoadSessionResponse, err error) {
	if !events.ValidID(string(request.SessionId)) {
		return response, refusal(invalidParams, fmt.Errorf("%q is not the whole id of a conversation: `orkas list` shows them", request.SessionId))
	}
	c := client.New(a.home, client.Launch)
	defer c.Close()
	if _, err := c.Find(ctx, control.Query{ID: string(request.SessionId)}); err != nil {
		return response, refusal(invalidParams, err)
	}
	s, err := a.open(request.SessionId, request.Cwd, request.McpServers)
	if err != nil {
		return response, refusal(invalidParams, err)
	}
	return response, refusal(internalError, s.replay(ctx, c))
}

// open starts a session, in place of any of that id.
func (a *agent) open(id sdk.SessionId, cwd string, servers []sdk.McpServer) (*session, error) {
	workspace, err := filepath.EvalSymlinks(cwd)
	if info, statErr := os.Stat(workspace); err != nil || statErr != nil || !info.IsDir() || !filepath.IsAbs(cwd) {
		return nil, fmt.Errorf("%q cannot be the workspace: give the absolute path of a folder that exists", cwd)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if old := a.sessions[id]; old != nil && old.busy() {
		return nil, fmt.Errorf("conversation %s is open here, and a prompt is under way: wait for it, or cancel it", id)
	}
	a.sessions[id] = newSession(a, id, workspace)
	a.sessions[id].connectors = connectorsOf(servers)
	return a.sessions[id], nil
}

func (a *agent) session(id sdk.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.sessions[id]; s != nil {
		return s, nil
	}
	return nil, refusal(invalidParams, fmt.Errorf("conversation %q is not open: call session/new or session/load first", id))
}

func (a *agent) Prompt(ctx context.Context, request sdk.PromptRequest) (sdk.PromptResponse, error) {
	s, err := a.session(request.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	message, err := readPrompt(request.Prompt, s.workspace)
	if err != nil {
		return sdk.PromptResponse{}, refusal(invalidParams, err)
	}
	response, err := s.prompt(ctx, message)
	return response, refusal(internalError, err)
}

// Cancel returns once the turn has stopped. Later requests wait for that, so the next prompt cannot join it.
func (a *agent) Cancel(_ context.Context, request sdk.CancelNotification) error {
	s, err := a.session(request.SessionId)
	if err == nil {
		s.cancel()
	}
	return err
}
