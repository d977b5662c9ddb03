package connectors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"orkas/events"
	"orkas/internal/tools"
)

const (
	// A search shows its best few whole, and then a line for each that fits.
	shownWhole     = 5
	maxFoundBytes  = 16 << 10
	maxLookupWords = 32
	// lookupTime is how long a search of all connectors waits for one that has never answered.
	lookupTime = 5 * time.Second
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
type item struct {
	name, description, schema string
	score                     int
}

func (k *kit) find(ctx context.Context, w *tools.Workspace, args findArgs) (tools.Result, error) {
	// A search of them all asks the user nothing.
	searched, confirm := k.mine, func() error { return errUnstarted }
	if args.Connector == "" {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, lookupTime, errStarting)
		defer cancel()
	} else if i := indexOf(k.mine, args.Connector); i >= 0 {
		searched, confirm = k.mine[i:i+1], func() error { return k.confirm(ctx, w, k.mine[i], "list what it offers") }
	} else {
		return tools.Result{}, fmt.Errorf("you have no connector named %s: this tool's description names them", args.Connector)
	}
	listings, problems := make([]*Listing, len(searched)), make([]error, len(searched))
	var looking sync.WaitGroup
	for i, c := range searched {
		looking.Go(func() { listings[i], problems[i] = k.listing(ctx, c, confirm) })
	}
	looking.Wait()
	var items []item
	var text strings.Builder
	for i, c := range searched {
		if errors.Is(problems[i], errStarting) || errors.Is(problems[i], errUnstarted) {
			fmt.Fprintf(&text, "%s %v\n", c.Name, problems[i])
		} else if problems[i] != nil && args.Connector != "" {
			return tools.Result{}, problems[i]
		} else if problems[i] != nil {
			fmt.Fprintln(&text, problems[i])
		} else if items = append(items, k.items(c, listings[i])...); len(searched) == 1 && listings[i].Instructions != "" && args.Query == "" {
			fmt.Fprintf(&text, "%s says of itself: %s\n\n", c.Name, listings[i].Instructions)
		}
	}
	return tools.Result{Text: text.String() + describe(rank(items, args.Query), args.Query != "")}, nil
}

var (
	errStarting  = errors.New("is still starting: name it as the connector to wait for it")
	errUnstarted = errors.New("was not searched: name it as the connector to start it")
)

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

// rank returns the items that have a word of the query, best first. A word counts for more in a name, and the fewer have it.
func rank(items []item, query string) []item {
	query = strings.ToLower(strings.TrimSpace(query))
	words := strings.FieldsFunc(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 {
		return items
	}
	names, descriptions := make([]string, len(items)), make([]string, len(items))
	for i, it := range items {
		names[i], descriptions[i] = strings.ToLower(it.name), strings.ToLower(it.description)
		if names[i] == query || strings.HasSuffix(names[i], "__"+query) {
			items[i].score = 1 << 30
		}
	}
	for _, word := range words[:min(len(words), maxLookupWords)] {
		if len(word) > 3 {
			word = strings.TrimSuffix(word, "s")
		}
		weights := map[int]int{}
		for i := range items {
			if strings.Contains(names[i], word) {
				weights[i] = 3
			} else if strings.Contains(descriptions[i], word) {
				weights[i] = 1
			}
		}
		for i, weight := range weights {
			items[i].score += weight * (100 + 1000/len(weights))
		}
	}
	items = slices.DeleteFunc(items, func(it item) bool { return it.score == 0 })
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(b.score, a.score) })
	return items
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
