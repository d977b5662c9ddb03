package client

import (
	"context"

	"orkas/events"
	"orkas/internal/control"
)

// Host describes the running host.
func (c *Client) Host(ctx context.Context) (control.HostInfo, error) {
	return Call(ctx, c, control.Hello, control.Nothing{})
}

// StopHost ends the running host, and returns once its journal is closed.
func (c *Client) StopHost(ctx context.Context) error {
	return c.persist(ctx, func(l *link) error {
		l.shutDown(ctx)
		return ctx.Err()
	})
}

// Find returns the one conversation that query picks.
func (c *Client) Find(ctx context.Context, query control.Query) (control.Listing, error) {
	return Call(ctx, c, control.Find, query)
}

// List returns conversations, newest first.
func (c *Client) List(ctx context.Context, query control.Query) ([]control.Listing, error) {
	return Call(ctx, c, control.List, query)
}

// Status describes the one conversation that query picks.
func (c *Client) Status(ctx context.Context, query control.Query) (control.Status, error) {
	return Call(ctx, c, control.Describe, query)
}

// Heads returns the last event of each conversation that query picks.
func (c *Client) Heads(ctx context.Context, query control.Query) (map[string]uint64, error) {
	return Call(ctx, c, control.Heads, query)
}

// Blobs reads blobs from the host.
func (c *Client) Blobs(ctx context.Context) events.BlobReader {
	return func(conversation, hash string) ([]byte, error) {
		return Call(ctx, c, control.Blob, control.BlobRef{Conversation: conversation, Hash: hash})
	}
}
