package connectors

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"orkas/internal/launcher"
)

const maxMessageBytes = 64 << 20

var errTooLarge = fmt.Errorf("it sent a message of more than %d MiB: ask it for less", maxMessageBytes>>20)

// open starts the program, or prepares to reach the URL.
func (s *Session) open(server Server, kind string) (_ transport.Interface, err error) {
	quiet := slog.New(slog.DiscardHandler) // the library would log messages' contents
	if kind == Stdio {
		if s.process, err = s.launch(server); err != nil {
			return nil, err
		}
		pipes := transport.NewIO(&boundedLines{Reader: s.process.Stdout, fail: s.lose}, s.process.Stdin, nil)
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

// launch keeps the user's own servers out of the workspace, where npx or python would run what an agent has written.
func (c Connector) launch(server Server) (*launcher.Process, error) {
	program := launcher.Program{Argv: server.Command, Dir: server.Dir, Environ: c.Environ}
	for name, value := range server.Env {
		program.Extra = append(program.Extra, name+"="+value)
	}
	if c.Origin != "" && !filepath.IsAbs(server.Dir) {
		program.Dir = filepath.Join(c.Workspace, server.Dir)
	} else if program.Dir = cmp.Or(server.Dir, c.Home.ConnectorFolder(c.Name)); server.Dir == "" {
		if err := os.MkdirAll(program.Dir, 0o700); err != nil {
			return nil, err
		}
	}
	if _, err := os.Stat(program.Dir); err != nil {
		return nil, fmt.Errorf("its folder cannot be used: %w", err)
	}
	return launcher.Start(program)
}

// boundedLines fails at a line that is longer than a message may be.
type boundedLines struct {
	io.Reader
	fail   func(error)
	length int
}

func (b *boundedLines) Read(into []byte) (int, error) {
	n, err := b.Reader.Read(into)
	if end := bytes.LastIndexByte(into[:n], '\n'); end >= 0 {
		b.length = n - end - 1
	} else if b.length += n; b.length > maxMessageBytes {
		b.fail(errTooLarge)
		return 0, errTooLarge
	}
	return n, err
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

// sift sends a request. In a list of tools it gives one that the library cannot decode
// a schema that is no object's, so that this tool is skipped and not the whole list refused.
func sift(ctx context.Context, t transport.Interface, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	response, err := t.SendRequest(ctx, request)
	if err == nil && response == nil {
		return nil, errors.New("the connection closed before the answer")
	}
	var page map[string]json.RawMessage
	var tools []json.RawMessage
	if err != nil || request.Method != string(mcp.MethodToolsList) || json.Unmarshal(response.Result, &page) != nil || json.Unmarshal(page["tools"], &tools) != nil {
		return response, err
	}
	for i, raw := range tools {
		if tool := (mcp.Tool{}); json.Unmarshal(raw, &tool) != nil {
			var named struct{ Name string }
			_ = json.Unmarshal(raw, &named) // it may have no name either
			tools[i], _ = json.Marshal(mcp.Tool{Name: named.Name, InputSchema: mcp.ToolInputSchema{Type: "null"}})
		}
	}
	page["tools"], _ = json.Marshal(tools) // they have just been decoded
	response.Result, err = json.Marshal(page)
	return response, err
}
