package tools

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"orkas/events"
	"orkas/internal/undo"
)

// maxStampedBytes is the size past which a file's stamp is its size and time, not a hash of its content.
const maxStampedBytes = maxEditBytes

const written = "written"

// stampOf stands for a file's content, so that a write can tell whether its agent has seen that.
func stampOf(content io.ReaderAt, size int64) (string, error) {
	if file, ok := content.(*os.File); ok && size > maxStampedBytes {
		info, err := file.Stat()
		if err != nil {
			return "", err
		}
		return fmt.Sprint(size, "@", info.ModTime().UnixNano()), nil
	}
	hash := sha256.New()
	_, err := io.CopyBuffer(hash, io.NewSectionReader(content, 0, size), make([]byte, min(size+1, 64<<10)))
	return hex.EncodeToString(hash.Sum(nil)[:8]), err
}

// update is the one way in which a tool writes a file. change is passed the
// present file, or nil, once it is sure that the agent has read it as it is.
func (w *Workspace) update(ctx context.Context, path, preview string, change func(old *os.File) ([]byte, error)) (events.File, error) {
	absolute, consented, err := w.reach(ctx, path, true, ":\n"+preview)
	if err != nil {
		return events.File{}, err
	}
	var scope undo.Scope
	if w.Files.Writable(absolute) {
		scope.Paths = []string{absolute}
	}
	done, err := w.writing(ctx, scope)
	if err != nil {
		return events.File{}, err
	}
	defer done()
	file := events.File{Path: w.name(absolute), Change: written}
	return file, w.Files.Update(path, consented, func(old *os.File) ([]byte, error) {
		if err := w.checkFresh(file.Path, old); err != nil {
			return nil, err
		}
		content, err := change(old)
		if err == nil {
			file.Stamp, err = stampOf(bytes.NewReader(content), int64(len(content)))
		}
		return content, err
	})
}

func (w *Workspace) checkFresh(name string, old *os.File) error {
	if old == nil {
		return nil
	}
	info, err := old.Stat()
	if err != nil {
		return err
	}
	switch stamp, err := stampOf(old, info.Size()); {
	case err != nil:
		return err
	case w.Known(name) == "":
		return errors.New("stale: the file exists and you have not read it. Read it with read_file first")
	case w.Known(name) != stamp:
		return errors.New("stale: the file has changed since you read it. Read it again, and make your change to what is there now")
	}
	return nil
}
