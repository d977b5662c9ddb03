package documents

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"orkas/events"
	"orkas/internal/child"
)

// maxMemory is for the PDF engine, or for reading an Office file. An image is bounded by its pixels.
const maxMemory = 1 << 30

var conversion = child.Job{Name: "orkas-document", Time: 3 * time.Minute}

func init() { conversion.Serve(convertInChild) }

// convert reads a file that is not plain text. A few kilobytes of one can ask for gigabytes, so a child process does that.
func (r Reader) convert(ctx context.Context, file io.Reader, size int64, name string) (converted, error) {
	engineDir := ""
	if r.CacheDir != "" {
		engineDir = filepath.Join(r.CacheDir, "pdfium")
	}
	result, err := conversion.Run(ctx, file, size, name, engineDir)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return converted{}, fmt.Errorf("it takes more than %.0f minutes to read, which is the limit: split it into smaller files", conversion.Time.Minutes())
	case errors.Is(err, child.ErrMemory):
		return converted{}, fmt.Errorf("it needs more memory than is free, or than the limit of %d GiB for a document: split it or scale it down, or take what you need from it with a script", maxMemory>>30)
	case err != nil:
		return converted{}, err
	}
	kind, note, mediaType := Kind(result.Labels[0]), result.Labels[1], result.Labels[2]
	if kind == Image {
		return converted{kind: kind, note: note, image: &events.Image{MediaType: mediaType, Content: []byte(result.Body)}}, nil
	}
	return converted{kind: kind, note: note, text: result.Body}, nil
}

func convertInChild(file []byte, labels []string) (child.Result, error) {
	name, engineDir := labels[0], labels[1]
	convert, err := converterFor(file[:min(len(file), sniffBytes)], name, engineDir)
	if err != nil {
		return child.Result{}, err
	}
	result, err := convert(context.Background(), file)
	mediaType := ""
	if result.image != nil {
		mediaType, result.text = result.image.MediaType, string(result.image.Content)
	}
	return child.Result{Labels: []string{string(result.kind), result.note, mediaType}, Body: result.text}, err
}
