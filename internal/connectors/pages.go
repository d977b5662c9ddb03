package connectors

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// maxListed bounds each of a server's lists, and their pages.
	maxListed = 5000
	// These bound what is kept of all its lists.
	maxListingBytes  = 32 << 20
	maxListingValues = 500_000
)

var errTooMany = fmt.Errorf("it lists more than %d of a kind, or %d MiB or %d JSON values in all: set it up to offer less", maxListed, maxListingBytes>>20, maxListingValues)

// weigh is what a tool takes of the room. The library keeps each one decoded, even if it is skipped, so a small value counts as more than its text.
func weigh(tool mcp.Tool) int {
	raw, _ := json.Marshal(tool) // it has just been decoded
	var m message
	_ = m.add(raw) // only to count
	return max(m.size, m.values*(maxListingBytes/maxListingValues))
}

// each goes through a list, and lessens room by the bytes that take has kept. The library's iterators would follow empty pages for ever.
func each[Item any](ctx context.Context, room *int, page func(context.Context, mcp.PaginatedRequest) ([]Item, mcp.Cursor, error), take func(Item) int) error {
	var at mcp.PaginatedRequest
	for pages, count := 0, 0; pages <= maxListed; pages++ {
		items, next, err := page(ctx, at)
		for _, item := range items {
			if count++; count > maxListed || *room < 0 {
				return errTooMany
			}
			*room -= take(item)
		}
		if err != nil || next == "" {
			return err
		} else if next == at.Params.Cursor {
			return errors.New("it gives the same page of a list again and again: tell its author")
		}
		at.Params.Cursor = next
	}
	return errTooMany
}

func (s *Session) toolPage(ctx context.Context, at mcp.PaginatedRequest) ([]mcp.Tool, mcp.Cursor, error) {
	page, err := s.client.ListToolsByPage(ctx, mcp.ListToolsRequest{PaginatedRequest: at})
	if err != nil {
		return nil, "", err
	}
	return page.Tools, page.NextCursor, nil
}

func (s *Session) resourcePage(ctx context.Context, at mcp.PaginatedRequest) ([]mcp.Resource, mcp.Cursor, error) {
	page, err := s.client.ListResourcesByPage(ctx, mcp.ListResourcesRequest{PaginatedRequest: at})
	if err != nil {
		return nil, "", err
	}
	return page.Resources, page.NextCursor, nil
}

func (s *Session) templatePage(ctx context.Context, at mcp.PaginatedRequest) ([]mcp.ResourceTemplate, mcp.Cursor, error) {
	page, err := s.client.ListResourceTemplatesByPage(ctx, mcp.ListResourceTemplatesRequest{PaginatedRequest: at})
	if err != nil {
		return nil, "", err
	}
	return page.ResourceTemplates, page.NextCursor, nil
}

func (s *Session) promptPage(ctx context.Context, at mcp.PaginatedRequest) ([]mcp.Prompt, mcp.Cursor, error) {
	page, err := s.client.ListPromptsByPage(ctx, mcp.ListPromptsRequest{PaginatedRequest: at})
	if err != nil {
		return nil, "", err
	}
	return page.Prompts, page.NextCursor, nil
}
