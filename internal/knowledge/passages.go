package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"orkas/events"
	"orkas/internal/documents"
	"orkas/internal/recall"
)

const (
	maxTextBytes  = 64 << 20
	maxTitleBytes = 80
	wideRowBytes  = 2000
	cellSeparator = " | "
)

// read may return passages with its error, if it could read a part.
func read(ctx context.Context, reader documents.Reader, path string, f file) (_ []recall.Passage, err error) {
	// No supervisor watches this work, and one strange file must not end the host.
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("a fault in Orkas ended its reading: %v", reason)
		}
	}()
	opened, err := open(f.policy, path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil {
		return nil, err
	}
	document, err := reader.Open(ctx, opened, info.Size(), path)
	if err != nil {
		return nil, err
	} else if document.Kind == documents.Image {
		return nil, errors.New("it is a picture: run OCR on it if it has text")
	}
	var text strings.Builder
	text.Grow(int(min(info.Size(), maxTextBytes+1)))
	_, err = io.Copy(&text, io.LimitReader(document.Text, maxTextBytes+1))
	switch content := text.String(); {
	case err != nil:
		return nil, err
	case len(content) > maxTextBytes:
		return nil, fmt.Errorf("it holds more than %d MiB of text: split it", maxTextBytes>>20)
	case strings.Contains(content, "PRIVATE KEY-----") || strings.Contains(content, "PRIVATE KEY BLOCK-----"):
		return nil, errors.New("it holds a private key, which agents may not read: take that out")
	default:
		if document.Kind == documents.Text && document.Note() != "" {
			err = errors.New("some of it is not UTF-8, and only the rest can be found: convert it, as with `iconv -f WINDOWS-1252 -t UTF-8`")
		}
		return passages(document.Kind, strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\r", "\n")), err
	}
}

// passages cuts a document's text, and gives each piece the place that a person would cite.
func passages(kind documents.Kind, text string) (all []recall.Passage) {
	for _, part := range sections(kind, text) {
		line, counted := 1, 0
		for at, piece := range recall.Split(part.text) {
			place := part.place
			switch kind {
			case documents.Text:
				line, counted = line+strings.Count(part.text[counted:at], "\n"), at
				place = span("line ", "lines ", fmt.Sprint(line), "-", fmt.Sprint(line+strings.Count(piece, "\n")))
			case documents.Excel:
				counted += citedFrom(part.text[counted:at])
				if first, last := cells(part.text[counted : at+len(piece)]); first != "" {
					place += span(", cell ", ", cells ", first, ":", last)
				}
			}
			all = append(all, recall.Passage{Text: piece, Place: place})
		}
	}
	return all
}

func span(one, many, first, to, last string) string {
	if first == last {
		return one + first
	}
	return many + first + to + last
}

// section is a page, a slide, a sheet or what follows a heading.
type section struct{ place, text string }

func sections(kind documents.Kind, text string) []section {
	if kind == documents.Text {
		return []section{{text: text}}
	}
	all, start, at, onlyHeadings := []section{{place: "the start"}}, 0, 0, false
	for line := range strings.Lines(text) {
		place := opens(kind, strings.TrimSuffix(line, "\n"))
		if last := &all[len(all)-1]; place != "" && onlyHeadings {
			last.place = place
		} else if place != "" {
			last.text = text[start:at]
			all, start = append(all, section{place: place}), at
			if kind != documents.Word {
				start += len(line)
			}
		}
		at, onlyHeadings = at+len(line), place != "" && kind == documents.Word
	}
	all[len(all)-1].text = text[start:]
	return all
}

// opens returns the place of the section that a line starts, if it starts one.
func opens(kind documents.Kind, line string) string {
	mark := "[Sheet "
	switch kind {
	case documents.Word:
		if title, isHeading := strings.CutPrefix(strings.TrimLeft(line, "#"), " "); isHeading && line[0] == '#' {
			return "section " + events.Headline(title, maxTitleBytes)
		}
		return ""
	case documents.PDF:
		mark = "[Page "
	case documents.PowerPoint:
		mark = "[Slide "
	}
	name, marked := strings.CutPrefix(line, mark)
	name, closed := strings.CutSuffix(name, "]")
	if !marked || !closed || kind != documents.Excel && strings.Trim(name, digits) != "" {
		return ""
	}
	return strings.ToLower(mark[1:]) + name
}

const digits = "0123456789"

// citedFrom returns the start of the last row in the text before a passage or, far into a wide row, of its last cell.
func citedFrom(before string) int {
	row := strings.LastIndexByte(before, '\n') + 1
	if cell := strings.LastIndex(before, cellSeparator); cell-row > wideRowBytes {
		return cell + len(cellSeparator)
	}
	return row
}

// cells returns the first and the last cell that some rows name.
func cells(rows string) (first, last string) {
	for row := range strings.Lines(rows) {
		for cell := range strings.SplitSeq(strings.TrimPrefix(row, "[Hidden row] "), cellSeparator) {
			name, _, named := strings.Cut(cell, ": ")
			number := strings.TrimLeft(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
			if !named || number == name || number == "" || strings.Trim(number, digits) != "" {
				continue
			}
			if last = name; first == "" {
				first = name
			}
		}
	}
	return first, last
}
