package client

import (
	"bytes"
	"context"
	"sync"

	"orkas/events"
	"orkas/internal/bus"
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

// Journal reads events from the host, a page at a time.
func (c *Client) Journal(ctx context.Context) bus.Reader {
	return func(conversation string, after uint64, visit func(raw []byte) error) error {
		fetch := func(after uint64) func() ([]byte, error) {
			return sync.OnceValues(func() ([]byte, error) {
				return Call(ctx, c, control.Read, control.Range{Conversation: conversation, After: after})
			})
		}
		for next := fetch(after); next != nil; {
			page, err := next()
			if next = nil; err != nil {
				return err
			} else if len(page) >= control.PageBytes { // the next one is read while this one is visited
				after += uint64(bytes.Count(page, []byte{'\n'}))
				next = fetch(after)
				go next() //nolint:errcheck // the loop gets the outcome
			}
			for line := range bytes.Lines(page) {
				if err := visit(line[:len(line)-1]); err != nil {
					return err
				}
			}
		}
		return nil
	}
}
