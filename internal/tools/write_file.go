package tools

import (
	"context"
	"fmt"
	"os"
)

var writeFileSignature = Signature{
	Name:        "write_file",
	Description: "Create a file in the workspace, with any missing folders, or replace all of one.",
	Params: []Param{
		{Name: "path", Type: "string"},
		{Name: "content", Type: "string"},
	},
}

type writeFileArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func writeFile(_ context.Context, workspace Workspace, arguments string) (string, error) {
	args, err := Parse[writeFileArgs](writeFileSignature, arguments)
	if err != nil {
		return "", err
	}
	err = workspace.Files.Update(args.Path, func(*os.File) ([]byte, error) { return []byte(args.Content), nil })
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %d bytes to %s.", len(args.Content), args.Path), nil
}
