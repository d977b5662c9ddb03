package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"orkas/internal/fetch"
)

var webSearchSignature = Signature{
	Name:        "web_search",
	Description: "Search the web, for titles, URLs and snippets.",
	Params:      []Param{{Name: "query", Type: "string"}},
}

type webSearchArgs struct {
	Query string `json:"query"`
}

func webSearch(ctx context.Context, w *Workspace, args webSearchArgs) (Result, error) {
	hits, err := fetch.Search(ctx, *w.Search, args.Query)
	var text strings.Builder
	for i, hit := range hits {
		fmt.Fprintf(&text, "%d. %s\n%s\n%s\n\n", i+1, hit.Title, hit.URL, hit.Snippet)
	}
	return Result{Text: cmp.Or(strings.TrimSpace(text.String()), "Nothing was found.")}, err
}
