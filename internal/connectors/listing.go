package connectors

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"orkas/events"
	"orkas/internal/home"
)

const maxDescriptionBytes = 4 << 10

// Listing is what a server offers.
type Listing struct {
	Instructions string     `json:"instructions,omitempty"`
	Tools        []Tool     `json:"tools,omitempty"`
	Resources    []Resource `json:"resources,omitempty"`
	Prompts      []Prompt   `json:"prompts,omitempty"`
	// Warnings say what was left out.
	Warnings []string `json:"warnings,omitempty"`
}

// Tool has the name that its server knows it by, and a schema that models take.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema"`
}

// Resource is something to read. Its URI may be a template.
type Resource struct {
	URI         string `json:"uri"`
	Description string `json:"description,omitempty"`
}

// Prompt is a text that a server fills in. An argument that may be left out ends in a question mark.
type Prompt struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Arguments   []string `json:"arguments,omitempty"`
}

// summary is the first line of a stored listing, and all that the start of a turn has to read.
type summary struct {
	Tools []string `json:"tools"`
	// Bytes is what each of those would add to a request.
	Bytes []int `json:"bytes"`
	// Readable counts the resources and prompts.
	Readable int `json:"readable"`
	// Legacy means that the server begins with initialize.
	Legacy bool `json:"legacy"`
}

func (c Connector) listingPath() string {
	return filepath.Join(c.Home.ConnectorListings(), c.Name+"-"+c.fingerprint()+".jsonl")
}

// summary is nil if the server has never answered.
func (c Connector) summary() (s *summary) {
	file, err := os.Open(c.listingPath())
	if err != nil {
		return nil
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadBytes('\n')
	if json.Unmarshal(line, &s) != nil || s == nil || len(s.Bytes) != len(s.Tools) {
		return nil
	}
	return s
}

// Listing returns what the server offered when it was last asked, or nil.
func (c Connector) Listing() (l *Listing) {
	text, _ := os.ReadFile(c.listingPath())
	if _, rest, _ := bytes.Cut(text, []byte("\n")); json.Unmarshal(rest, &l) != nil {
		return nil
	}
	return l
}

func (c Connector) keep(l *Listing, legacy bool) error {
	s := summary{Readable: len(l.Resources) + len(l.Prompts), Legacy: legacy}
	for _, tool := range l.Tools {
		s.Tools, s.Bytes = append(s.Tools, tool.Name), append(s.Bytes, len(tool.Description)+len(tool.Schema))
	}
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	lines.SetEscapeHTML(false)
	if err := errors.Join(lines.Encode(s), lines.Encode(l), os.MkdirAll(c.Home.ConnectorListings(), 0o700)); err != nil {
		return err
	}
	content := []byte(c.redactor().Text(text.String()))
	if old, _ := os.ReadFile(c.listingPath()); bytes.Equal(old, content) {
		return nil
	}
	return home.Replace(c.listingPath(), content)
}

// list asks the server what it offers. Only a failure to list its tools is an error.
func (s *Session) list(ctx context.Context) (*Listing, error) {
	l, can := &Listing{Instructions: events.Clip(s.instructions, maxDescriptionBytes)}, s.client.GetServerCapabilities()
	seen, room := map[string]bool{}, maxListingBytes
	err := each(ctx, &room, s.toolPage, func(tool mcp.Tool) int {
		schema, err := usableSchema(tool.InputSchema)
		if err != nil {
			l.Warnings = append(l.Warnings, fmt.Sprintf("the tool %.200q is skipped: %v", tool.Name, err))
		} else if !seen[tool.Name] && tool.Name != "" {
			l.Tools, seen[tool.Name] = append(l.Tools, Tool{tool.Name, events.Clip(tool.Description, maxDescriptionBytes), schema}), true
		}
		return max(weigh(tool), len(schema))
	})
	if _, lost := errors.AsType[*transport.Error](err); err != nil && (can.Tools != nil || lost || errors.Is(err, errTooMany)) {
		return nil, err
	}
	warn := func(what string, err error) {
		if err != nil && !errors.Is(err, mcp.ErrMethodNotFound) {
			l.Warnings = append(l.Warnings, fmt.Sprintf("its %s are not all listed: %v", what, s.explain(err)))
		}
	}
	resource := func(uri, name, description string) int {
		l.Resources = append(l.Resources, Resource{uri, brief(name + ": " + description)})
		return len(uri)
	}
	if can.Resources != nil {
		warn("resources", each(ctx, &room, s.resourcePage, func(r mcp.Resource) int { return resource(r.URI, r.Name, r.Description) }))
		warn("resource templates", each(ctx, &room, s.templatePage, func(r mcp.ResourceTemplate) int {
			if r.URITemplate == nil || r.URITemplate.Template == nil {
				return 0
			}
			return resource(r.URITemplate.Raw(), r.Name, r.Description)
		}))
	}
	if can.Prompts != nil {
		warn("prompts", each(ctx, &room, s.promptPage, func(p mcp.Prompt) int {
			prompt, size := Prompt{Name: p.Name, Description: brief(p.Description)}, len(p.Name)
			for _, argument := range p.Arguments {
				prompt.Arguments = append(prompt.Arguments, argument.Name+map[bool]string{false: "?"}[argument.Required])
				size += len(argument.Name) + len(`"?",`)
			}
			l.Prompts = append(l.Prompts, prompt)
			return size
		}))
	}
	// A server's own order may differ at each start, which would spoil the providers' caches.
	slices.SortFunc(l.Tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return l, nil
}

// brief is a copy, so that it does not keep a long description in memory.
func brief(description string) string { return strings.Clone(events.Headline(description, 300)) }
