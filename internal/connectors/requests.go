package connectors

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"orkas/events"
	"orkas/internal/secrets"
)

const (
	usualTimeoutSeconds = 10 * 60
	maxErrorBytes       = 2000
)

// Call calls a tool by the server's name for it. A result that reports an error is no error here.
func (s *Session) Call(ctx context.Context, tool string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	return ask(ctx, s, func(ctx context.Context) (*mcp.CallToolResult, error) {
		return s.client.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	})
}

// Read returns a resource in the form of a call's result.
func (s *Session) Read(ctx context.Context, uri string) (*mcp.CallToolResult, error) {
	read, err := ask(ctx, s, func(ctx context.Context) (*mcp.ReadResourceResult, error) {
		return s.client.ReadResource(ctx, mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: uri}})
	})
	if err != nil {
		return nil, err
	}
	result := &mcp.CallToolResult{}
	for _, part := range read.Contents {
		result.Content = append(result.Content, mcp.NewEmbeddedResource(part))
	}
	return result, nil
}

// Prompt returns a prompt's messages in the form of a call's result.
func (s *Session) Prompt(ctx context.Context, name string, arguments map[string]string) (*mcp.CallToolResult, error) {
	prompt, err := ask(ctx, s, func(ctx context.Context) (*mcp.GetPromptResult, error) {
		return s.client.GetPrompt(ctx, mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: name, Arguments: arguments}})
	})
	if err != nil {
		return nil, err
	}
	result, speaker := &mcp.CallToolResult{}, mcp.RoleUser
	for _, message := range prompt.Messages {
		if message.Role != speaker {
			result.Content, speaker = append(result.Content, mcp.NewTextContent(fmt.Sprintf("[%s]", message.Role))), message.Role
		}
		result.Content = append(result.Content, message.Content)
	}
	return result, nil
}

// errTimeout is in the error of a request that the server has not answered in time.
var errTimeout = errors.New("it did not answer")

func ask[Answer any](ctx context.Context, s *Session, request func(context.Context) (Answer, error)) (Answer, error) {
	limit := time.Duration(cmp.Or(s.Timeout, usualTimeoutSeconds)) * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w within %v", errTimeout, limit))
	defer cancel()
	answer, err := await(ctx, s, request)
	if err != nil {
		err = s.failure(err)
	}
	return answer, err
}

// await makes a request, which ends with ctx or the connection even if the library is stuck on a full pipe.
func await[Answer any](ctx context.Context, s *Session, request func(context.Context) (Answer, error)) (none Answer, err error) {
	var answer Answer
	done := make(chan error, 1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		var err error
		answer, err = request(ctx)
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	case <-s.life.Done():
		err = s.life.Err()
	}
	_, lost := errors.AsType[*transport.Error](err)
	switch {
	case err == nil:
		return answer, nil
	case ctx.Err() != nil:
		return none, context.Cause(ctx)
	case s.life.Err() != nil:
		return none, transport.NewError(context.Cause(s.life))
	case lost && s.process != nil:
		s.lose(err)
		select {
		case <-s.process.Done():
			return none, transport.NewError(cmp.Or(s.process.Wait(), errors.New(strings.TrimSuffix("it exited: "+events.Headline(s.process.Stderr(), 500), ": "))))
		case <-time.After(exitTime):
		}
	}
	return none, err
}

// failure is an error in words that may be shown and journaled.
type failure struct {
	text  string
	cause error
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.cause }

func (c Connector) failure(err error) error { return failure{c.Name + ": " + c.explain(err), err} }

func (c Connector) explain(err error) string {
	if errors.Is(err, ErrSignIn) {
		return fmt.Sprintf("%v: the user can run `orkas mcp login %s`", ErrSignIn, c.Name)
	} else if errors.Is(err, transport.ErrLegacySSEServer) {
		return "its URL does not answer as streamable HTTP: check the URL, the headers and the transport"
	}
	// A URL may be a secret itself.
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	} else if lost, ok := errors.AsType[*transport.Error](err); ok {
		err = lost.Err
	}
	return events.Clip(c.redactor().Text(err.Error()), maxErrorBytes)
}

func (c Connector) redactor() secrets.Redactor { return secrets.NewRedactor(Secrets([]Connector{c})) }
