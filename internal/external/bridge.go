package external

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/tools"
	"orkas/internal/version"
)

const (
	// BridgeCommand is the hidden command of this binary that an agent starts as an MCP server.
	BridgeCommand = "bridge"
	// CredentialVariable gives that command the run's credential.
	CredentialVariable = "ORKAS_BRIDGE_CREDENTIAL"

	bridgeName   = "orkas"
	bridgePrefix = "mcp__" + bridgeName + "__"
	welcome      = "welcome\n"

	greetingPatience = 10 * time.Second
	// bridgePatience is how long an agent that can be told is to wait for a call. The others hear of progress.
	bridgePatience   = 24 * time.Hour
	progressInterval = 10 * time.Second
)

// Bridged returns the tools of an agent's that go through the bridge.
func Bridged(all tools.Set) tools.Set { return all.Only(config.Bridged) }

// Bridge is the MCP server of one run, on a socket in a private folder.
type Bridge struct {
	program, credential string
	args                []string

	tools    tools.Set
	call     func(tool, arguments string) (events.Data, error)
	folder   home.Home
	listener net.Listener
	end      func()
}

// OpenBridge offers tools until Close. call has one of them run, and returns its result.
func OpenBridge(dir home.Home, offered tools.Set, call func(tool, arguments string) (events.Data, error)) (b *Bridge, err error) {
	b = &Bridge{credential: rand.Text(), tools: offered, call: call, folder: dir.Bridge(events.NewID())}
	if b.program, err = os.Executable(); err == nil {
		err = os.MkdirAll(string(b.folder), 0o700)
	}
	if err == nil {
		b.listener, err = b.folder.Listen()
	}
	if err != nil {
		return nil, fmt.Errorf("open the bridge: %w", errors.Join(err, os.RemoveAll(string(b.folder))))
	}
	ctx, end := context.WithCancel(context.Background())
	b.args, b.end = []string{BridgeCommand, string(b.folder)}, end
	go func() {
		for conn, err := b.listener.Accept(); err == nil; conn, err = b.listener.Accept() {
			go b.serve(ctx, conn)
		}
	}()
	return b, nil
}

// Close hangs up on everyone, and leaves the credential nothing to open.
func (b *Bridge) Close() {
	b.end()
	_ = b.listener.Close()
	_ = os.RemoveAll(string(b.folder)) // the next host clears what is left
}

// Withhold takes the credential out of what an agent reports. b may be nil.
func (b *Bridge) Withhold(text string) string {
	if b == nil {
		return text
	}
	return strings.ReplaceAll(text, b.credential, "[the bridge's credential, withheld]")
}

func (b *Bridge) offers(tool string) bool { return b != nil && b.tools.Find(tool) != nil }

func (b *Bridge) serve(ctx context.Context, conn net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	late, reader := time.AfterFunc(greetingPatience, cancel), bufio.NewReader(conn)
	greeting, _ := reader.ReadSlice('\n')
	if late.Stop(); subtle.ConstantTimeCompare(greeting, []byte(b.credential+"\n")) != 1 {
		return
	}
	// A connection's writes do not interleave, and one that fails ends the reading too.
	_, _ = io.WriteString(conn, welcome)
	rpc := server.NewMCPServer(bridgeName, version.Number, server.WithToolCapabilities(false))
	for _, tool := range b.tools {
		rpc.AddTool(mcp.NewToolWithRawSchema(tool.Name, tool.Description, tool.Spec().Schema), b.handler(conn))
	}
	var answering sync.WaitGroup
	_ = eachLine(reader, func(line []byte) {
		message := slices.Clone(line)
		answering.Go(func() {
			if answer := rpc.HandleMessage(ctx, message); answer != nil {
				_, _ = fmt.Fprintln(conn, encode(answer))
			}
		})
	})
	answering.Wait()
}

func (b *Bridge) handler(conn io.Writer) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
			go reportProgress(ctx, conn, meta.ProgressToken)
		}
		arguments := encode(request.GetRawArguments())
		if arguments == "null" {
			arguments = "{}"
		}
		data, err := b.call(request.Params.Name, arguments)
		if err != nil {
			return nil, err
		}
		result := &mcp.CallToolResult{IsError: data.Status == events.Failed, Content: []mcp.Content{mcp.NewTextContent(data.Text)}}
		for _, image := range data.Images {
			result.Content = append(result.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(image.Content), image.MediaType))
		}
		return result, nil
	}
}

// reportProgress keeps a client from giving up on a call that waits for the user.
func reportProgress(ctx context.Context, conn io.Writer, token mcp.ProgressToken) {
	for n := 1; ; n++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressInterval):
			_, _ = fmt.Fprintln(conn, encode(object{"jsonrpc": "2.0", "method": "notifications/progress", "params": object{"progressToken": token, "progress": n}}))
		}
	}
}

// Relay joins an agent's end of the bridge to the socket in folder, until either side ends.
func Relay(folder, credential string, stdin io.Reader, stdout io.Writer) error {
	conn, err := home.Home(folder).Dial()
	if err != nil {
		return errors.New("the run that this bridge was made for has ended")
	}
	defer conn.Close()
	_, _ = fmt.Fprintln(conn, credential)
	if _, err := io.ReadFull(conn, make([]byte, len(welcome))); err != nil {
		return fmt.Errorf("%s is not this run's credential", CredentialVariable)
	}
	refused := make(chan error, 1)
	go func() {
		if errors.Is(eachLine(stdin, func(line []byte) { _, _ = fmt.Fprintf(conn, "%s\n", line) }), errLongLine) {
			refused <- fmt.Errorf("the bridge takes no message of more than %d MiB: put the content in a file, and give its path", maxLineBytes>>20)
		}
		_ = conn.(*net.UnixConn).CloseWrite()
	}()
	if _, err = io.Copy(stdout, conn); len(refused) > 0 {
		return <-refused
	}
	return err
}
