package tools

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// readLines returns up to limit lines from line first on, in memory that does not grow with the file.
func readLines(ctx context.Context, lines *bufio.Reader, first, limit int) (string, error) {
	var part []byte
	skipped := 0 // characters before part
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
		case line < first:
			skipped += countChars(piece)
		case line-first < limit && len(part)+len(piece) <= maxReadBytes:
			part = append(part, piece...)
		case line == first:
			shown := strings.ToValidUTF8(string(part), "")
			return fmt.Sprintf("%s\n[Line %d is too long to show whole: read on with start_char=%d, or go on with offset=%d.]",
				shown, line, skipped+utf8.RuneCountInString(shown), line+1), nil
		default:
			return fmt.Sprintf("%s[The file goes on: read the next part with offset=%d.]", part[:whole], line), nil
		}
		if last = line; !errors.Is(err, bufio.ErrBufferFull) {
			line, whole = line+1, len(part)
		}
	}
	return "", ctx.Err()
}

// countChars counts the characters that start in a piece of UTF-8, which may begin or end inside one.
func countChars(piece []byte) (n int) {
	for _, b := range piece {
		if utf8.RuneStart(b) {
			n++
		}
	}
	return n
}

// readChars returns a span of characters, or as much of it as one read holds.
func readChars(ctx context.Context, text *bufio.Reader, span Span) (string, error) {
	var part strings.Builder
	for at := 0; span.End == 0 || at < span.End; at++ {
		r, _, err := text.ReadRune()
		switch {
		case errors.Is(err, io.EOF) && at <= span.Start:
			return "", fmt.Errorf("there are only %d characters: give a smaller start_char", at)
		case errors.Is(err, io.EOF):
			return part.String(), nil
		case err != nil:
			return "", err
		case at%(1<<20) == 0 && ctx.Err() != nil:
			return "", ctx.Err()
		case part.Len() >= maxReadBytes:
			return fmt.Sprintf("%s\n[The file goes on: read the next part with start_char=%d.]", part.String(), at), nil
		case at >= span.Start:
			part.WriteRune(r)
		}
	}
	return part.String(), nil
}
