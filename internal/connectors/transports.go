package connectors

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"orkas/internal/launcher"
)

// open starts the program, or prepares to reach the URL.
func (s *Session) open(server Server, kind string) (_ transport.Interface, err error) {
	quiet := slog.New(slog.DiscardHandler) // the library would log messages' contents
	if kind == Stdio {
		if s.process, err = s.launch(server); err != nil {
			return nil, err
		}
		lines := newGate(s.process.Stdout, (*gate).line)
		lines.refused = s.lose
		pipes := transport.NewIO(lines, s.process.Stdin, nil)
		transport.WithCommandLogger(quiet)(pipes)
		return stdio{pipes}, nil
	}
	if s.courier, err = s.newCourier(server); err != nil {
		return nil, err
	}
	web := &http.Client{Transport: s.courier}
	if kind == SSE {
		stream, err := transport.NewSSE(server.URL, transport.WithHTTPClient(web), transport.WithSSELogger(quiet),
			transport.WithMaxMessageBytes(maxMessageBytes), transport.WithResponseTimeout(maxTimeoutSeconds*time.Second))
		return sse{stream}, err
	}
	posts, err := transport.NewStreamableHTTP(server.URL, transport.WithHTTPBasicClient(web), transport.WithHTTPLogger(quiet), transport.WithHTTPMaxMessageBytes(maxMessageBytes))
	return streamable{posts}, err
}

// program keeps the user's own servers out of the workspace, where npx or python would run what an agent has written.
func (c Connector) program(server Server) launcher.Program {
	program := launcher.Program{Argv: server.Command, Dir: cmp.Or(server.Dir, c.Home.ConnectorFolder(c.Name)), Environ: c.Environ}
	for name, value := range server.Env {
		program.Extra = append(program.Extra, name+"="+value)
	}
	if c.Origin != "" && !filepath.IsAbs(server.Dir) {
		program.Dir = filepath.Join(c.Workspace, server.Dir)
	}
	return program
}

func (c Connector) launch(server Server) (*launcher.Process, error) {
	program := c.program(server)
	if program.Dir == c.Home.ConnectorFolder(c.Name) {
		if err := os.MkdirAll(program.Dir, 0o700); err != nil {
			return nil, err
		}
	}
	if _, err := os.Stat(program.Dir); err != nil {
		return nil, fmt.Errorf("its folder cannot be used: %w", err)
	}
	return launcher.Start(program)
}

// These are the library's transports, with sift. The client asks each what else it can do, so they are three types.
type (
	stdio      struct{ *transport.Stdio }
	sse        struct{ *transport.SSE }
	streamable struct{ *transport.StreamableHTTP }
)

func (t stdio) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	return sift(ctx, t.Stdio, request)
}

func (t sse) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	return sift(ctx, t.SSE, request)
}

func (t streamable) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	return sift(ctx, t.StreamableHTTP, request)
}

// sift sends a request. In its answer it replaces each tool or piece of content that the library cannot decode, which would refuse the whole.
func sift(ctx context.Context, t transport.Interface, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	response, err := t.SendRequest(ctx, request)
	if err != nil {
		return nil, err
	} else if response == nil {
		return nil, errors.New("the connection closed before the answer")
	}
	for _, list := range []string{"content", "contents", "messages"} {
		if gjson.GetBytes(response.Result, list+".#").Int() > maxParts {
			return nil, fmt.Errorf("its answer has more than %d parts: ask it for less", maxParts)
		}
	}
	switch mcp.MCPMethod(request.Method) {
	case mcp.MethodToolsList:
		if gjson.GetBytes(response.Result, "tools.#").Int() > maxListed {
			return nil, errTooMany
		}
		response.Result = mend(response.Result, "tools", func(raw []byte) (mcp.Tool, bool) {
			// A schema that is no object's has the tool skipped, with a warning.
			return mcp.Tool{Name: gjson.GetBytes(raw, "name").Str, InputSchema: mcp.ToolInputSchema{Type: "null"}}, json.Unmarshal(raw, &mcp.Tool{}) != nil
		})
	case mcp.MethodToolsCall:
		response.Result = mend(response.Result, "content", unreadable)
	case mcp.MethodPromptsGet:
		response.Result = mend(response.Result, "messages", func(raw []byte) (mcp.PromptMessage, bool) {
			note, bad := unreadable([]byte(gjson.GetBytes(raw, "content").Raw))
			return mcp.NewPromptMessage(mcp.Role(gjson.GetBytes(raw, "role").Str), note), bad
		})
	}
	return response, nil
}

// mend puts a stand-in for each bad member of a list in a result.
func mend[Member any](result json.RawMessage, list string, check func(raw []byte) (standIn Member, bad bool)) json.RawMessage {
	var members []json.RawMessage
	mended := false
	for _, member := range gjson.GetBytes(result, list).Array() {
		raw := []byte(member.Raw)
		if standIn, bad := check(raw); bad {
			raw, _ = json.Marshal(standIn) // it is plain data
			mended = true
		}
		members = append(members, raw)
	}
	if mended {
		result, _ = sjson.SetBytes(result, list, members) // the path has just been read
	}
	return result
}

// unreadable gives its note as a resource, since a text would be taken for the wording of the structured content.
func unreadable(raw []byte) (note mcp.EmbeddedResource, bad bool) {
	_, err := mcp.UnmarshalContent(raw)
	text := fmt.Sprintf("[content of the type %.40q, which cannot be read]", gjson.GetBytes(raw, "type").Str)
	return mcp.NewEmbeddedResource(mcp.TextResourceContents{URI: "about:blank", Text: text}), err != nil
}
