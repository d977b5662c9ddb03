package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"orkas/events"
)

const maxEditBytes = 64 << 20

var editFileSignature = Signature{
	Name:        "edit_file",
	Description: "Replace an exact piece of text in a file that you have read. It must occur just once, unless replace_all is set.",
	Params: []Param{
		{Name: "path", Type: "string"},
		{Name: "old_string", Type: "string"},
		{Name: "new_string", Type: "string"},
		{Name: "replace_all", Type: "boolean", Optional: true},
	},
}

type editFileArgs struct {
	Path       string `json:"path"`
	Old        string `json:"old_string"`
	New        string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
}

var errTooLargeToEdit = fmt.Errorf("edit_file handles files of up to %d MiB: change this one with the bash tool", maxEditBytes>>20)

func editFile(ctx context.Context, w *Workspace, args editFileArgs) (Result, error) {
	if args.Old == "" {
		return Result{}, errors.New("old_string is empty: give the text to replace, or create the file with write_file")
	}
	var count int
	preview := fmt.Sprintf("replace\n%s\nwith\n%s", args.Old, args.New)
	changed, err := w.update(ctx, args.Path, preview, func(file *os.File) (edited []byte, err error) {
		if file == nil {
			return nil, errors.New("no such file: check the name, or create it with write_file")
		}
		info, err := file.Stat()
		if err != nil {
			return nil, err
		} else if info.Size() > maxEditBytes {
			return nil, errTooLargeToEdit
		}
		var content strings.Builder
		content.Grow(int(info.Size()))
		if _, err := io.Copy(&content, io.LimitReader(file, maxEditBytes+1)); err != nil {
			return nil, err
		} else if content.Len() > maxEditBytes {
			return nil, errTooLargeToEdit
		}
		edited, count, err = args.apply(content.String())
		return edited, err
	})
	if err != nil {
		return Result{}, err
	}
	return Result{Text: fmt.Sprintf("Edited %s (replacements: %d).", args.Path, count), Files: []events.File{changed}}, nil
}

// apply splices bytes, so that all it does not replace stays as it was,
// whatever the encoding. LF and CRLF match each other, and new lines end as
// the line that they go into does.
func (a editFileArgs) apply(content string) (edited []byte, count int, err error) {
	plain, old := withLF(content), withLF(a.Old)
	count = strings.Count(plain, old)
	switch {
	case strings.Contains(content, "\x00"):
		return nil, 0, errors.New("this is a binary or UTF-16 file: change it with the bash tool")
	case count == 0:
		return nil, 0, errors.New("old_string is not in the file: read it again and copy the text exactly")
	case !a.ReplaceAll && strings.Index(plain, old) != strings.LastIndex(plain, old):
		return nil, 0, fmt.Errorf("old_string occurs %d times: add the lines around it to pick one, or set replace_all", max(count, 2))
	case len(content)+count*(len(a.New)-len(old)) > maxEditBytes:
		return nil, 0, errTooLargeToEdit
	}

	head, newLF, tail := difference(old, withLF(a.New))
	newCRLF := strings.ReplaceAll(newLF, "\n", "\r\n")
	edited = make([]byte, 0, len(content)+count*(head+len(newLF)+tail-len(old)))
	at, lineEnd, lastLineEnd := 0, -1, strings.LastIndexByte(content, '\n')
	for range count {
		before, after, _ := strings.Cut(plain, old)
		start := advance(content, at, len(before)+head)
		// An unfinished last line follows the one before it.
		if from := min(start, lastLineEnd); lineEnd < from {
			lineEnd = from + strings.IndexByte(content[from:], '\n')
		}
		replacement := newLF
		if lineEnd > 0 && content[lineEnd-1] == '\r' {
			replacement = newCRLF
		}
		edited = append(append(edited, content[at:start]...), replacement...)
		end := advance(content, start, len(old)-head-tail)
		at, plain = advance(content, end, tail), after
		edited = append(edited, content[end:at]...)
	}
	return append(edited, content[at:]...), count, nil
}

// difference returns how many bytes two texts share at their start and at their end, and what the second has between.
func difference(old, replacement string) (head int, between string, tail int) {
	for head < min(len(old), len(replacement)) && old[head] == replacement[head] {
		head++
	}
	for tail < min(len(old), len(replacement))-head && old[len(old)-1-tail] == replacement[len(replacement)-1-tail] {
		tail++
	}
	return head, replacement[head : len(replacement)-tail], tail
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// advance moves n bytes on in content, counting CRLF as one.
func advance(content string, at, n int) int {
	for range n {
		if strings.HasPrefix(content[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}
