package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"orkas/internal/control"
	"orkas/internal/recall"
	"orkas/internal/tools"
)

const (
	excerptWidth = 240
	toolHits     = 6
	// maxCited is the most passages that are shown for one place.
	maxCited = 100
)

// Search first has the index catch up with the files.
func (b *Base) Search(ctx context.Context, asker Asker, query recall.Query) (found control.Found[control.PassageHit], _ error) {
	if err := query.Check(); err != nil {
		return found, err
	}
	_, index, lag, err := b.current(ctx, asker)
	if err != nil {
		return found, err
	} else if index == nil {
		found.Note = "The knowledge base is empty: `orkas kb add PATH` adds a file or a folder."
		return found, nil
	}
	result, err := index.Search(ctx, query, asker.Embedder)
	found.Channels, found.Note = result.Channels, strings.TrimSpace(lag+" "+result.Note)
	for _, hit := range result.Hits {
		match := control.Match{Text: hit.Text, Excerpt: recall.Excerpt(hit.Text, query.Text, excerptWidth), Score: hit.Score, Channels: hit.Channels}
		found.Hits = append(found.Hits, control.PassageHit{Path: hit.Source, Place: hit.Place, Match: match})
	}
	return found, err
}

// Cite returns the passages at a place, with the one before and the one after. If the file no longer has that place, it returns its first two.
func (b *Base) Cite(ctx context.Context, asker Asker, path, place string) (cited []control.Cited, _ error) {
	_, index, _, err := b.current(ctx, asker)
	var all []recall.Passage
	if err == nil && index != nil {
		all, err = index.Passages(filepath.FromSlash(path))
	}
	if err != nil || len(all) == 0 {
		return nil, cmp.Or(err, errors.New(path+" is not in the knowledge base: it may have been moved or removed"))
	}
	first := max(slices.IndexFunc(all, func(p recall.Passage) bool { return p.Place == place }), 0)
	end := first + 1
	for end < min(len(all), first+maxCited) && all[end].Place == place {
		end++
	}
	for _, p := range all[max(first-1, 0):min(end+1, len(all))] {
		cited = append(cited, control.Cited{Place: p.Place, Text: p.Text})
	}
	return cited, nil
}

type toolArgs struct {
	Query string `json:"query"`
}

// Tool is kb_search.
func Tool(search func(context.Context, recall.Query) (control.Found[control.PassageHit], error)) tools.Tool {
	return tools.Define(tools.Signature{
		Name:        "kb_search",
		Description: "Search the user's knowledge base of documents. Each passage comes under a Markdown link: cite it by copying that link.",
		Params:      []tools.Param{{Name: "query", Type: "string"}},
	}, true, func(ctx context.Context, _ *tools.Workspace, args toolArgs) (tools.Result, error) {
		found, err := search(ctx, recall.Query{Text: args.Query, Limit: toolHits})
		var text strings.Builder
		for _, hit := range found.Hits {
			fmt.Fprintf(&text, "%s\n%s\n\n", link(hit), hit.Text)
		}
		return tools.Result{Text: strings.TrimSpace(cmp.Or(text.String(), "Nothing was found: try other words.\n") + found.Note)}, err
	})
}

// link is a citation in Markdown. The page opens one whose fragment starts with "at=".
func link(hit control.PassageHit) string {
	label := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "`", "\\`", "*", `\*`, "<", `\<`, "\n", " ").Replace(filepath.Base(hit.Path) + ", " + hit.Place)
	return "[" + label + "](" + escape(filepath.ToSlash(hit.Path)) + "#at=" + escape(hit.Place) + ")"
}

// escape encodes only what would end or change a link, since a model copies letters better than their codes.
func escape(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b <= ' ' || strings.IndexByte("#%&()<>\\\"?`|", b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
