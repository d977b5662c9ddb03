package connectors

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"orkas/events"
	"orkas/internal/rank"
	"orkas/internal/tools"
)

const (
	// A search shows its best few whole, and then a line for each that fits.
	shownWhole    = 5
	maxFoundBytes = 16 << 10
)

func findSignature(connectors []string) tools.Signature {
	return tools.Signature{
		Name:        "mcp_find",
		Description: "Search the tools, resources and prompts of the user's connectors, and get a tool's schema. Connectors: " + strings.Join(connectors, ", "),
		Params: []tools.Param{
			{Name: "query", Type: "string", Description: "Keywords or a tool's name; with none, all are listed", Optional: true},
			{Name: "connector", Type: "string", Optional: true},
		},
	}
}

type findArgs struct {
	Query     string `json:"query"`
	Connector string `json:"connector"`
}

// item is a tool, a resource or a prompt.
type item struct{ name, description, schema string }

// find starts a server only if that one is named, so that a slow one holds up no search of the others.
func (k *kit) find(ctx context.Context, w *tools.Workspace, args findArgs) (tools.Result, error) {
	searched := k.mine
	if i := indexOf(k.mine, args.Connector); i >= 0 {
		searched = k.mine[i : i+1]
	} else if args.Connector != "" {
		return tools.Result{}, fmt.Errorf("you have no connector named %s: this tool's description names them", args.Connector)
	}
	var items []item
	var text strings.Builder
	for _, c := range searched {
		listing, err := c.Listing(), error(nil)
		if listing == nil && args.Connector == "" {
			fmt.Fprintf(&text, "%s was not searched: name it as the connector to start it\n", c.Name)
			continue
		} else if listing == nil {
			if listing, err = k.listing(ctx, w, c, "list what it offers"); err != nil {
				return tools.Result{}, err
			}
		}
		if items = append(items, k.items(c, listing)...); len(searched) == 1 && listing.Instructions != "" && args.Query == "" {
			fmt.Fprintf(&text, "%s says of itself: %s\n\n", c.Name, listing.Instructions)
		}
	}
	return tools.Result{Text: text.String() + describe(matching(items, args.Query), args.Query != "")}, nil
}

func (k *kit) items(c Connector, listing *Listing) (items []item) {
	for _, tool := range listing.Tools {
		if k.allows(c, tool.Name) {
			items = append(items, item{name: offeredName(c.Name, tool.Name), description: tool.Description, schema: string(tool.Schema)})
		}
	}
	if !k.allows(c, "") {
		return items
	}
	for _, resource := range listing.Resources {
		items = append(items, item{name: fmt.Sprintf("resource %s of %s", resource.URI, c.Name), description: resource.Description})
	}
	for _, prompt := range listing.Prompts {
		items = append(items, item{name: fmt.Sprintf("prompt %s(%s) of %s", prompt.Name, strings.Join(prompt.Arguments, ", "), c.Name), description: prompt.Description})
	}
	return items
}

// matching returns the items that have a word of the query, best first, and before all a tool whose name it is.
func matching(items []item, query string) []item {
	found := rank.Best(items, query, func(it item) (string, string) { return it.name, it.description })
	var named, others []item
	for _, it := range found {
		if strings.HasSuffix("__"+strings.ToLower(it.name), "__"+strings.ToLower(strings.TrimSpace(query))) {
			named = append(named, it)
		} else {
			others = append(others, it)
		}
	}
	return append(named, others...)
}

func describe(items []item, searched bool) string {
	var text strings.Builder
	for i, it := range items {
		switch {
		case text.Len() > maxFoundBytes:
			return fmt.Sprintf("%s[%d more: narrow the query, or name a connector.]", text.String(), len(items)-i)
		case it.schema != "" && (searched && i < shownWhole || len(items) <= shownWhole):
			fmt.Fprintf(&text, "%s: %s\nSchema: %s\n\n", it.name, it.description, it.schema)
		default:
			fmt.Fprintf(&text, "%s: %s\n", it.name, events.Headline(it.description, 100))
		}
	}
	return cmp.Or(strings.TrimSpace(text.String()), "Nothing was found: try other words, or no query.")
}
