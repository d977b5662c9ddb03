package tools

import (
	"context"
	"fmt"
	"mime"
	"os"
	"path/filepath"
)

var generateImageSignature = Signature{
	Name:        "generate_image",
	Description: "Have an image model draw a picture, and save it as a new file.",
	Params:      []Param{{Name: "prompt", Type: "string"}, {Name: "path", Type: "string"}},
}

type generateImageArgs struct {
	Prompt string `json:"prompt"`
	Path   string `json:"path"`
}

func generateImage(ctx context.Context, w *Workspace, args generateImageArgs) (Result, error) {
	// The path is checked first, since the picture is paid for.
	absolute, err := w.Files.Resolve(args.Path)
	if err != nil {
		return Result{}, err
	} else if _, err := os.Lstat(absolute); err == nil || !w.Files.Writable(absolute) {
		return Result{}, fmt.Errorf("%s exists or is read-only: give a new path in the workspace", args.Path)
	}
	image, err := w.Draw(ctx, args.Prompt)
	if err != nil {
		return Result{}, err
	}
	result, err := w.write(ctx, args.Path, "an image of: "+args.Prompt, image.Content)
	if mime.TypeByExtension(filepath.Ext(args.Path)) != image.MediaType {
		result.Text += fmt.Sprintf(" It is %s, whatever its name says.", image.MediaType)
	}
	return result, err
}
