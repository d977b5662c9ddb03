package tools

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"orkas/internal/documents"
)

var statFileSignature = Signature{
	Name:        "stat_file",
	Description: "Give a path's kind, size, mode and time, and the lines and characters that read_file would find in it.",
	Params:      []Param{{Name: "path", Type: "string"}},
}

type statFileArgs struct {
	Path string `json:"path"`
}

// maxCountedBytes is the size past which a file is not read just to count its lines.
const maxCountedBytes = 256 << 20

func statFile(ctx context.Context, w *Workspace, args statFileArgs) (Result, error) {
	absolute, err := w.Files.Resolve(args.Path)
	if err != nil {
		return Result{}, err
	}
	info, err := os.Lstat(absolute)
	if err != nil {
		return Result{}, missing(fmt.Errorf("%s: %w", args.Path, err))
	}
	facts := fmt.Sprintf("mode %s, modified %s", info.Mode(), info.ModTime().Format(time.RFC3339))
	if info.IsDir() {
		return Result{Text: fmt.Sprintf("%s: folder, %s", w.name(absolute), facts)}, nil
	}
	text := fmt.Sprintf("%s: file, %d bytes, %s", w.name(absolute), info.Size(), facts)
	if info.Size() <= maxCountedBytes && !w.Files.Hidden(absolute) {
		text += "\n" + w.describeContent(ctx, args.Path, info.Size())
	}
	return Result{Text: text}, nil
}

func (w *Workspace) describeContent(ctx context.Context, path string, size int64) string {
	file, err := w.Files.Open(path)
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	document, err := w.Documents.Open(ctx, file, size, path)
	if err != nil {
		return err.Error()
	} else if document.Kind == documents.Image {
		return "an image"
	}
	var count textCount
	if _, err := io.Copy(&count, document.Text); err != nil {
		return err.Error()
	}
	if count.unfinished {
		count.lines++
	}
	return fmt.Sprintf("%s, %d lines, %d characters", document.Kind, count.lines, count.chars)
}

type textCount struct {
	lines, chars int
	unfinished   bool
}

func (c *textCount) Write(piece []byte) (int, error) {
	c.lines, c.chars, c.unfinished = c.lines+bytes.Count(piece, []byte("\n")), c.chars+countChars(piece), !bytes.HasSuffix(piece, []byte("\n"))
	return len(piece), nil
}
