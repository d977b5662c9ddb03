package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/connectors"
	"orkas/internal/display"
)

func mcpCallCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "call NAME TOOL [JSON]", Short: "Call a connector's tool yourself", Args: cobra.RangeArgs(2, 3)}
	return requestCommand(cmd, func(ctx context.Context, s *connectors.Session, args []string) (*mcp.CallToolResult, error) {
		arguments, err := connectors.Arguments([]byte(strings.Join(args[1:], "")))
		if err != nil {
			return nil, exitError{exitUsage, err}
		}
		return s.Call(ctx, args[0], arguments)
	})
}

func mcpReadCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "read NAME URI", Short: "Print a connector's resource", Args: cobra.ExactArgs(2)}
	return requestCommand(cmd, func(ctx context.Context, s *connectors.Session, args []string) (*mcp.CallToolResult, error) {
		return s.Read(ctx, args[0])
	})
}

func mcpPromptCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "prompt NAME PROMPT [ARGUMENT=VALUE...]", Short: "Print a connector's prompt, to pipe into `orkas run`", Args: cobra.MinimumNArgs(2)}
	return requestCommand(cmd, func(ctx context.Context, s *connectors.Session, args []string) (*mcp.CallToolResult, error) {
		arguments := map[string]string{}
		for _, pair := range args[1:] {
			name, value, ok := strings.Cut(pair, "=")
			if arguments[name] = value; !ok {
				return nil, usageError("%q is not ARGUMENT=VALUE", pair)
			}
		}
		return s.Prompt(ctx, args[0], arguments)
	})
}

// requestCommand makes one request on a connection of its own, and prints the result.
func requestCommand(cmd *cobra.Command, request func(context.Context, *connectors.Session, []string) (*mcp.CallToolResult, error)) *cobra.Command {
	asJSON := jsonFlag(cmd)
	cmd.RunE = withConnector(func(ctx context.Context, _ *client.Client, c connectors.Connector, args []string) error {
		session, err := c.Connect(ctx)
		if err != nil {
			return err
		}
		defer session.Close()
		result, err := request(ctx, session, args)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(result)
		} else {
			text := connectors.Text(result, func(mediaType string, content []byte) string {
				return fmt.Sprintf("[%s, %d bytes: --json has them]", mediaType, len(content))
			})
			if display.IsTerminal(os.Stdout) {
				text = display.Safe(text)
			}
			_, err = fmt.Println(strings.TrimSuffix(text, "\n"))
		}
		if result.IsError {
			return errors.New("the tool reported an error")
		}
		return err
	})
	return cmd
}
