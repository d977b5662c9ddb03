package client

import (
	"context"

	"orkas/internal/control"
)

// DropConnector has a running host stop an MCP server that has been changed. It starts no host.
func (c *Client) DropConnector(ctx context.Context, name string) {
	own := New(c.home, nil)
	defer own.Close()
	_, _ = Call(ctx, own, control.DropConnector, name) // failing that, the server stops when it has been idle
}
