// Package documents turns a file into what a model can take in: text, or an image.
package documents

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"orkas/events"
)

// Plain text has no limits. These hold for the other kinds.
const (
	maxFileBytes = 256 << 20
	maxTextBytes = 64 << 20
)

const sniffBytes = 4 << 10

var errTooMuchText = fmt.Errorf("it holds more than %d MiB of text, which is the limit: split it, or take what you need from it with a script", maxTextBytes>>20)

// Kind is a file's format, going by its content.
type Kind string

// The kinds of document, and what in their text gives a place to cite.
const (
	Text       Kind = "text"
	PDF        Kind = "pdf"  // a line "[Page 3]"
	Word       Kind = "docx" // headings, as in Markdown
	PowerPoint Kind = "pptx" // a line "[Slide 3]"
	Excel      Kind = "xlsx" // a line "[Sheet Sales]", then a line for each row: "A1: Tea | B1: 2.50"
	Image      Kind = "image"
)

// Document is an opened file. It has Image if its Kind is Image, and otherwise Text.
type Document struct {
	Kind Kind
	// Text is valid UTF-8. Plain text is read from the file as it is asked for.
	Text io.Reader
	// Image is shared between callers, who must not change it.
	Image *events.Image

	note    string
	escaper *escaper
}

// Note tells a reader how the image, or the text read so far, differs from the
// file. It is empty if there is nothing to tell.
func (d Document) Note() string {
	if d.escaper != nil && d.escaper.used {
		return escapeNote
	}
	return d.note
}

// Reader opens documents. It is safe for concurrent use.
type Reader struct {
	// CacheDir keeps the PDF engine as machine code, so nothing untrusted may
	// write there. Without it, each PDF takes seconds longer.
	CacheDir string
}

// Open reads content as the kind that it is; name only settles doubtful cases.
// An error says what the file is and what to do, and leaves naming it to the caller.
func (r Reader) Open(ctx context.Context, content io.ReaderAt, size int64, name string) (Document, error) {
	head, err := readStart(content, min(size, sniffBytes))
	if err != nil {
		return Document{}, err
	}
	switch {
	case len(head) == 0 && namedAsDocument(name):
		return Document{}, damaged(extension(name)+" file", errors.New("it is empty"))
	case isPDF(head, name):
	case isText(head):
		return plainText(io.MultiReader(bytes.NewReader(head), io.NewSectionReader(content, int64(len(head)), size-int64(len(head))))), nil
	default:
		if _, err := converterFor(head, name, ""); err != nil {
			return Document{}, err
		}
	}
	if size > maxFileBytes {
		return Document{}, fmt.Errorf("it is larger than %d MiB, the limit for files other than plain text: split it, or take what you need from it with a script", maxFileBytes>>20)
	}
	result, err := recent.convert(ctx, content, size, func(file io.Reader) (converted, error) { return r.convert(ctx, file, size, name) })
	if err != nil {
		return Document{}, cmp.Or(ctx.Err(), err)
	}
	document := Document{Kind: result.kind, Image: result.image, note: result.note}
	if result.kind != Image {
		document.Text = strings.NewReader(result.text)
	}
	return document, nil
}

// converted is a document in the form that the cache keeps.
type converted struct {
	kind       Kind
	text, note string
	image      *events.Image
}

type converter func(ctx context.Context, file []byte) (converted, error)

// readStart returns the first n bytes, or all that there are.
func readStart(content io.ReaderAt, n int64) ([]byte, error) {
	start := make([]byte, n)
	read, err := content.ReadAt(start, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return start[:read], err
}

func damaged(what string, cause error) error {
	return fmt.Errorf("this %s is damaged or incomplete (%w): get a fresh copy, or have it saved again by the program that made it", what, cause)
}
