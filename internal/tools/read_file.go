package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The most that one read returns.
const (
	defaultReadLines = 2000
	maxReadBytes     = 128 << 10
)

var readFileSignature = Signature{
	Name:        "read_file",
	Description: "Read a text file in the workspace. A long file comes in parts, and the result says where the next one starts.",
	Params: []Param{
		{Name: "path", Type: "string", Description: "Absolute, or relative to the workspace"},
		{Name: "offset", Type: "integer", Description: "First line, from 1", Optional: true},
		{Name: "limit", Type: "integer", Description: "Number of lines", Optional: true},
	},
}

type readFileArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset"`
	Limit  int    `json:"limit"`
}

func readFile(ctx context.Context, workspace Workspace, arguments string) (string, error) {
	args, err := Parse[readFileArgs](readFileSignature, arguments)
	if err != nil {
		return "", err
	}
	if args.Offset < 0 || args.Limit < 0 {
		return "", errors.New("offset and limit count lines from 1: give positive numbers")
	}
	file, err := workspace.Files.Open(args.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w. Check the name, or list the folder with the bash tool", err)
	} else if err != nil {
		return "", err
	}
	defer file.Close()

	text := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	part, err := readLines(ctx, bufio.NewReader(text), max(args.Offset, 1), cmp.Or(args.Limit, defaultReadLines))
	if err != nil {
		return "", fmt.Errorf("%s: %w", args.Path, err)
	}
	return cmp.Or(part, "(the file is empty)"), nil
}

// readLines returns up to limit lines from line first on, in memory that does not grow with the file.
func readLines(ctx context.Context, lines *bufio.Reader, first, limit int) (string, error) {
	var part []byte
	// last is the line of the last piece read, and whole the end of the last whole line in part.
	for line, last, whole := 1, 0, 0; ctx.Err() == nil; {
		piece, err := lines.ReadSlice('\n')
		switch {
		case err != nil && err != io.EOF && !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		case len(piece) == 0 && len(part) == 0 && first > 1:
			return "", fmt.Errorf("there are only %d lines: give a smaller offset", last)
		case len(piece) == 0:
			return string(part), nil
		case bytes.IndexByte(piece, 0) >= 0:
			return "", errors.New("this is a binary file, not text: inspect it with the bash tool")
		case line < first:
		case line-first < limit && len(part)+len(piece) <= maxReadBytes:
			part = append(part, piece...)
		case line == first:
			return fmt.Sprintf("%s\n[Line %d is too long to show whole: see the rest with the bash tool, or go on with offset=%d.]",
				strings.ToValidUTF8(string(part), ""), line, line+1), nil
		default:
			return fmt.Sprintf("%s[The file goes on: read the next part with offset=%d.]", part[:whole], line), nil
		}
		if last = line; !errors.Is(err, bufio.ErrBufferFull) {
			line, whole = line+1, len(part)
		}
	}
	return "", ctx.Err()
}
