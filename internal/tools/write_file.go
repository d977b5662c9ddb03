package tools

import (
	"context"
	"fmt"
	"os"

	"orkas/events"
)

var writeFileSignature = Signature{
	Name:        "write_file",
	Description: "Create a file, with any missing folders, or replace all of one that you have read.",
	Params: []Param{
		{Name: "path", Type: "string"},
		{Name: "content", Type: "string"},
	},
}

type writeFileArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func writeFile(ctx context.Context, w *Workspace, args writeFileArgs) (Result, error) {
	return w.write(ctx, args.Path, args.Content, []byte(args.Content))
}

func (w *Workspace) write(ctx context.Context, path, preview string, content []byte) (Result, error) {
	file, err := w.update(ctx, path, preview, func(*os.File) ([]byte, error) { return content, nil })
	if err != nil {
		return Result{}, err
	}
	return Result{Text: fmt.Sprintf("Wrote %d bytes to %s.", len(content), path), Files: []events.File{file}}, nil
}
