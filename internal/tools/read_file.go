package tools

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"orkas/events"
)

// The most that one read returns.
const (
	defaultReadLines = 2000
	maxReadBytes     = 128 << 10
)

var readFileSignature = Signature{
	Name:        "read_file",
	Description: "Read a text file, PDF, docx, xlsx, pptx or image. A long one comes in parts, and the result says where the next starts.",
	Params: []Param{
		{Name: "path", Type: "string", Description: "Absolute, or relative to the workspace"},
		{Name: "offset", Type: "integer", Description: "First line, from 1", Optional: true},
		{Name: "limit", Type: "integer", Description: "Number of lines", Optional: true},
		{Name: "start_char", Type: "integer", Description: "Or the first character, from 0", Optional: true},
		{Name: "end_char", Type: "integer", Optional: true},
	},
}

type readFileArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset"`
	Limit  int    `json:"limit"`
	Span
}

// Span is the characters from Start up to End, which is 0 for all the rest.
type Span struct {
	Start int `json:"start_char"`
	End   int `json:"end_char"`
}

// ReadsUnder reports whether a call is a read of a path with this prefix, and returns the rest of the path.
func ReadsUnder(prefix string, call events.Call) (rest string, span Span, ok bool) {
	if call.Tool != readFileSignature.Name || !strings.Contains(call.Arguments, prefix) {
		return "", span, false
	}
	args, err := Parse[readFileArgs](readFileSignature, call.Arguments)
	rest, ok = strings.CutPrefix(args.Path, prefix)
	return rest, args.Span, ok && err == nil
}

func readFile(ctx context.Context, w *Workspace, args readFileArgs) (Result, error) {
	byLines, byChars := args.Offset != 0 || args.Limit != 0, args.Span != Span{}
	switch {
	case min(args.Offset, args.Limit, args.Start, args.End) < 0:
		return Result{}, errors.New("offset and limit count lines from 1, and start_char and end_char characters from 0: give positive numbers")
	case byLines && byChars:
		return Result{}, errors.New("give either offset and limit, or start_char and end_char")
	case args.End != 0 && args.End <= args.Start:
		return Result{}, errors.New("end_char must be past start_char")
	}
	opened, err := w.open(ctx, args.Path)
	if err != nil {
		return Result{}, err
	}
	defer opened.file.Close()
	// The stamp comes first, so that a change during the read makes it stale.
	stamp, err := stampOf(opened.file, opened.size)
	if err != nil {
		return Result{}, err
	}
	result := Result{Files: []events.File{{Path: opened.name, Stamp: stamp}}}
	document, err := w.Documents.Open(ctx, opened.file, opened.size, args.Path)
	switch {
	case err != nil:
	case document.Image != nil:
		result.Text, result.Images = "The image "+opened.name, []events.Image{*document.Image}
	case byChars:
		result.Text, err = readChars(ctx, bufio.NewReader(document.Text), args.Span)
	default:
		result.Text, err = readLines(ctx, bufio.NewReader(document.Text), max(args.Offset, 1), cmp.Or(args.Limit, defaultReadLines))
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", args.Path, err) // having tried, the agent may replace a file that cannot be shown
	}
	if result.Text = cmp.Or(result.Text, "(the file is empty)"); document.Note() != "" {
		result.Text += "\n" + document.Note()
	}
	return result, nil
}

type openedFile struct {
	file *os.File
	name string
	size int64
}

func (w *Workspace) open(ctx context.Context, path string) (openedFile, error) {
	absolute, _, err := w.reach(ctx, path, false, "")
	if err != nil {
		return openedFile{}, err
	}
	file, err := w.Files.Open(path)
	if err != nil {
		return openedFile{}, missing(err)
	}
	info, err := file.Stat()
	if err != nil {
		return openedFile{}, errors.Join(err, file.Close())
	}
	return openedFile{file, w.name(absolute), info.Size()}, nil
}

// missing adds the remedy to an error that says that there is no such file.
func missing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w. Check the name, or look for it with search_files", err)
	}
	return err
}
