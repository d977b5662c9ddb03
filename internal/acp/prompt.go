package acp

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orkas/internal/client"
	"orkas/internal/markup"

	sdk "github.com/coder/acp-go-sdk"
)

// message is a prompt as the team gets it.
type message struct {
	text string
	// attachments are the real paths of the files that it links to outside the workspace.
	attachments []string
}

// readPrompt names each resource where it stands, and puts those that are embedded at the end.
// Both are marked as code, where an @ addresses no agent.
func readPrompt(blocks []sdk.ContentBlock, workspace string) (m message, err error) {
	var text, embedded strings.Builder
	for i, block := range blocks {
		var name string
		switch {
		case block.Text != nil:
			if i > 0 && blocks[i-1].Text != nil {
				text.WriteString("\n")
			}
			text.WriteString(block.Text.Text)
			continue
		case block.ResourceLink != nil:
			name, err = m.link(block.ResourceLink.Uri, workspace)
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			resource := block.Resource.Resource.TextResourceContents
			name, _, _ = locate(resource.Uri, workspace)
			fmt.Fprintf(&embedded, "\n\n`%s`, as the editor has it:\n%s", name, markup.Code(resource.Text))
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			uri := block.Resource.Resource.BlobResourceContents.Uri
			if name, err = m.link(uri, workspace); name == uri {
				err = fmt.Errorf("%s is neither text nor a file: save it as a file, and mention that", uri)
			}
		default:
			err = errors.New("a prompt can hold text and files: save an image as a file, and mention that")
		}
		if err != nil {
			return m, err
		}
		text.WriteString("`" + name + "`")
	}
	m.text = text.String() + embedded.String()
	return m, nil
}

// link returns a resource's name, and attaches it if it is a file that agents could not otherwise read.
func (m *message) link(uri, workspace string) (string, error) {
	name, path, outside := locate(uri, workspace)
	if !outside || slices.Contains(m.attachments, path) {
		return name, nil
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", fmt.Errorf("%s cannot be attached (%w): mention a file that exists", path, errors.Unwrap(err))
	case !info.Mode().IsRegular(): // a folder may have been granted, and else the tools say how
	case len(m.attachments) == client.MaxAttachments:
		return "", client.ErrAttachments
	default:
		m.attachments = append(m.attachments, path)
	}
	return name, nil
}

// locate returns the name by which an agent can find a resource and, for a local file, its real path.
func locate(uri, workspace string) (name, path string, outside bool) {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" || parsed.Path == "" || parsed.Host != "" && parsed.Host != "localhost" {
		return uri, "", false
	}
	if path = filepath.FromSlash(parsed.Path); filepath.VolumeName(path[1:]) != "" {
		path = path[1:] // file:///C:/folder
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if name, err = filepath.Rel(workspace, path); err != nil || !filepath.IsLocal(name) {
		name, outside = path, true
	}
	if parsed.Fragment != "" { // the lines of a selection
		name += "#" + parsed.Fragment
	}
	return name, path, outside
}
