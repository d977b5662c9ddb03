package tools

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"orkas/events"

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

func readFile(ctx context.Context, workspace Workspace, arguments string) (string, error) {
	args, err := Parse[readFileArgs](readFileSignature, arguments)
	if err != nil {
		return "", err
	}
	byLines, byChars := args.Offset != 0 || args.Limit != 0, args.Span != Span{}
	switch {
	case min(args.Offset, args.Limit, args.Start, args.End) < 0:
		return "", errors.New("offset and limit count lines from 1, and start_char and end_char characters from 0: give positive numbers")
	case byLines && byChars:
		return "", errors.New("give either offset and limit, or start_char and end_char")
	case args.End != 0 && args.End <= args.Start:
		return "", errors.New("end_char must be past start_char")
	}
	file, err := workspace.Files.Open(args.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w. Check the name, or list the folder with the bash tool", err)
	} else if err != nil {
		return "", err
	}
	defer file.Close()

	text := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	var part string
	if byChars {
		part, err = readChars(ctx, bufio.NewReader(text), args.Span)
	} else {
		part, err = readLines(ctx, bufio.NewReader(text), max(args.Offset, 1), cmp.Or(args.Limit, defaultReadLines))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", args.Path, err)
	}
	return cmp.Or(part, "(the file is empty)"), nil
}
