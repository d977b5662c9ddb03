package connectors

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"orkas/events"
	"orkas/internal/home"
	"orkas/internal/tools"
)

const (
	maxResultBytes = 64 << 10
	maxImages      = 8
	// maxParts is large, since Python's SDK makes a part of each item of a list.
	maxParts = 100_000
	// maxBinaryParts bounds the files that one result leaves, and the tries to read its images.
	maxBinaryParts = 5000
)

// Text returns a result as text. Each part that is not text stands as what binary returns for it.
func Text(result *mcp.CallToolResult, binary func(mediaType string, content []byte) string) string {
	var parts []string
	worded := false
	decode := func(mediaType, encoded string) {
		content, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			parts = append(parts, fmt.Sprintf("[%s content that is not base64]", mediaType))
		} else {
			parts = append(parts, binary(cmp.Or(mediaType, "application/octet-stream"), content))
		}
	}
	for _, content := range result.Content {
		switch part := content.(type) {
		case mcp.TextContent:
			parts, worded = append(parts, part.Text), true
		case mcp.ImageContent:
			decode(part.MIMEType, part.Data)
		case mcp.AudioContent:
			decode(part.MIMEType, part.Data)
		case mcp.ResourceLink:
			parts = append(parts, fmt.Sprintf("[resource %s: %s]", part.URI, strings.TrimSpace(part.Name+" "+part.Description)))
		case mcp.EmbeddedResource:
			switch resource := part.Resource.(type) {
			case mcp.TextResourceContents:
				parts = append(parts, resource.Text)
			case mcp.BlobResourceContents:
				decode(resource.MIMEType, resource.Blob)
			}
		}
	}
	if !worded && result.StructuredContent != nil {
		raw := result.RawStructuredContent
		if raw == nil {
			raw, _ = json.Marshal(result.StructuredContent) // it has just been decoded
		}
		parts = append(parts, string(raw))
	}
	return strings.Join(parts, "\n")
}

// present fits a result to a model. What does not fit goes to a file that read_file can open.
func (o *Offer) present(ctx context.Context, w *tools.Workspace, c Connector, answer *mcp.CallToolResult) (result tools.Result, err error) {
	binaries := 0
	result.Text = Text(answer, func(mediaType string, content []byte) string {
		if strings.HasPrefix(mediaType, "text/") {
			return string(content)
		} else if binaries++; binaries > maxBinaryParts {
			return fmt.Sprintf("[%s, not kept: the limit is %d parts that are not text]", mediaType, maxBinaryParts)
		} else if strings.HasPrefix(mediaType, "image/") && len(result.Images) < maxImages && !answer.IsError {
			if document, err := w.Documents.Open(ctx, bytes.NewReader(content), int64(len(content)), "image"); err == nil && document.Image != nil {
				result.Images = append(result.Images, *document.Image)
				return fmt.Sprintf("[image %d]", len(result.Images))
			}
		}
		return fmt.Sprintf("[%s, %d bytes, %s]", mediaType, len(content), o.save(content, ""))
	})
	// A token may be newer than the turn's own list of secrets, and a cut must not leave half of one.
	result.Text = c.redactor().Text(strings.ToValidUTF8(result.Text, "\uFFFD"))
	for _, pair := range w.Withhold {
		result.Text = strings.ReplaceAll(result.Text, pair[0], pair[1])
	}
	if size := len(result.Text); size > maxResultBytes {
		result.Text = fmt.Sprintf("%s\n[The whole result has %d bytes, and is %s]", events.Clip(result.Text, maxResultBytes), size, o.save([]byte(result.Text), ".txt"))
	}
	if answer.IsError {
		return tools.Result{}, errors.New(cmp.Or(result.Text, "the tool failed, and its server did not say why"))
	}
	result.Text = cmp.Or(result.Text, "(no output)")
	return result, nil
}

// save says where it has put some content, or why it could not.
func (o *Offer) save(content []byte, extension string) string {
	path := filepath.Join(o.results, digest(string(content))+extension)
	if err := errors.Join(os.MkdirAll(o.results, 0o700), home.Replace(path, content)); err != nil {
		return fmt.Sprintf("not kept: %v", err)
	}
	return "in " + path
}
