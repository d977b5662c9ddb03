package tools

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"orkas/internal/grep"
	"orkas/internal/tree"
)

const maxListedPaths = 500

var searchFilesSignature = Signature{
	Name:        "search_files",
	Description: "List the files that match a glob, such as *.go or src/**/*.{js,ts}, leaving out what git ignores.",
	Params: []Param{
		{Name: "pattern", Type: "string"},
		{Name: "path", Type: "string", Description: "The folder to look in", Optional: true},
	},
}

type searchFilesArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

func searchFiles(ctx context.Context, w *Workspace, args searchFilesArgs) (Result, error) {
	folder, err := w.openFolder(args.Path)
	if err != nil {
		return Result{}, err
	}
	defer folder.root.Close()
	listing, err := grep.Files(ctx, folder.root, folder.options, strings.TrimPrefix(args.Pattern, folder.absolute+"/"), maxListedPaths)
	for i, path := range listing.Paths {
		listing.Paths[i] = folder.prefix + path
	}
	return Result{Text: found(listing.Paths, listing.More, listing.LeftOut)}, err
}

// folder is one to search.
type folder struct {
	root     *os.Root
	options  tree.Options
	absolute string
	// prefix turns a path in the folder into one that the other tools take.
	prefix string
}

func (w *Workspace) openFolder(path string) (f folder, err error) {
	if f.root, f.absolute, err = w.Files.OpenFolder(cmp.Or(path, ".")); err != nil {
		return f, missing(err)
	}
	if name := w.name(f.absolute); name != "." {
		f.prefix = strings.TrimSuffix(name, "/") + "/"
	}
	base := strings.TrimSuffix(f.absolute, string(filepath.Separator)) + string(filepath.Separator)
	f.options = tree.Options{GlobalIgnore: w.GlobalIgnore, Skip: func(relative string) bool { return w.Files.Hidden(base + filepath.FromSlash(relative)) }}
	return f, nil
}

// found joins a search's lines, and says what it left out.
func found(lines []string, more int, left grep.LeftOut) string {
	var notes []string
	if more > 0 {
		notes = append(notes, fmt.Sprintf("%d more are not shown: narrow the search.", more))
	}
	if len(lines) == 0 {
		lines = append(lines, "Nothing matches.")
		if left.Ignored+left.Binary > 0 {
			notes = append(notes, fmt.Sprintf("%d ignored paths and %d binary files were left out; an ignored one is searched if you give it as path.", left.Ignored, left.Binary))
		}
	}
	if left.Unreadable > 0 {
		notes = append(notes, fmt.Sprintf("%d paths could not be read.", left.Unreadable))
	}
	if left.Cause != "" {
		notes = append(notes, "One cause: "+left.Cause+".")
	}
	if len(notes) > 0 {
		lines = append(lines, "["+strings.Join(notes, " ")+"]")
	}
	return strings.Join(lines, "\n")
}
