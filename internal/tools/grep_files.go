package tools

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"orkas/internal/grep"
)

const maxShownMatches = 200

var grepFilesSignature = Signature{
	Name:        "grep_files",
	Description: "Find the lines that match a Go regexp, with (?i) to ignore case, leaving out what git ignores.",
	Params: []Param{
		{Name: "pattern", Type: "string"},
		{Name: "path", Type: "string", Description: "The folder or file to look in", Optional: true},
		{Name: "glob", Type: "string", Description: "Only files that match this", Optional: true},
	},
}

type grepFilesArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
	Glob    string `json:"glob"`
}

func grepFiles(ctx context.Context, w *Workspace, args grepFilesArgs) (Result, error) {
	query := grep.Query{Pattern: args.Pattern, Glob: args.Glob, Limit: maxShownMatches}
	var result grep.Result
	folder, err := w.openFolder(args.Path)
	if err == nil {
		defer folder.root.Close()
		result, err = grep.Search(ctx, folder.root, folder.options, query)
	} else if errors.Is(err, syscall.ENOTDIR) {
		result, err = w.grepFile(ctx, args.Path, query)
	}
	lines := make([]string, len(result.Matches))
	for i, match := range result.Matches {
		lines[i] = fmt.Sprintf("%s%s:%d:%s", folder.prefix, match.Path, match.Line, match.Text)
	}
	return Result{Text: found(lines, result.More, result.LeftOut)}, err
}

// grepFile searches the text that read_file gives, so a document's too.
func (w *Workspace) grepFile(ctx context.Context, path string, query grep.Query) (grep.Result, error) {
	opened, err := w.open(ctx, path)
	if err != nil {
		return grep.Result{}, err
	}
	defer opened.file.Close()
	document, err := w.Documents.Open(ctx, opened.file, opened.size, path)
	if err != nil || document.Text == nil {
		return grep.Result{LeftOut: grep.LeftOut{Binary: 1}}, err
	}
	return grep.SearchFile(ctx, opened.name, document.Text, query)
}
