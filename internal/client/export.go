package client

import (
	"context"
	"io"

	"orkas/internal/archive"
	"orkas/internal/display"
)

// Export writes a conversation as JSON Lines, or as Markdown.
func (c *Client) Export(ctx context.Context, out io.Writer, conversation string, markdown bool) error {
	return c.Journal(ctx)(conversation, 0, func(raw []byte) error {
		sealed, err := archive.Load(raw, c.Blobs(ctx))
		if err != nil {
			return err
		} else if !markdown {
			return archive.WriteLine(out, sealed)
		} else if err := sealed.Event.Unseal(func(_, _ string) ([]byte, error) { return sealed.Blob, nil }); err != nil {
			return err
		}
		_, err = io.WriteString(out, display.Safe(archive.Markdown(sealed.Event)))
		return err
	})
}
