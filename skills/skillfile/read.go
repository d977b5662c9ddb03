package skillfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	maxBytes = 1 << 20
	// headBytes hold nearly every front matter, so that a scan need not read bodies.
	headBytes = 4 << 10
)

var errTooLarge = errors.New("it is larger than 1 MiB: move most of it into other files")

// Found is a skill on disk.
type Found struct {
	Front
	// Path is that of its SKILL.md, with no link among the folders.
	Path string `json:"path"`
	// Link is the way by which it was found, if that was through a link to its folder or one above.
	Link string `json:"link,omitempty"`
}

// Dir is the skill's folder.
func (f Found) Dir() string { return filepath.Dir(f.Path) }

// Body reads the instructions.
func (f Found) Body() (string, error) {
	text, err := readUpTo(f.Path, make([]byte, maxBytes+1))
	if err != nil {
		return "", err
	} else if len(text) > maxBytes {
		return "", fmt.Errorf("%s: %w", f.Path, errTooLarge)
	}
	_, body, err := Parse(filepath.Base(f.Dir()), string(text))
	return body, err
}

// Read reads the front matter of skill files that are known to lie under dir.
func Read(dir string, files []string) (found []Found, skipped []Skipped) {
	folders := make([]*folder, len(files))
	for i, file := range files {
		path := filepath.Join(dir, file)
		folders[i] = &folder{path: filepath.Dir(path), way: filepath.Dir(path), file: filepath.Base(path)}
	}
	visitAll(folders, func(f *folder, head []byte) {
		if !f.read(f.file, head) {
			f.skip(f.file, "it is gone: install it again")
		}
	})
	return gather(folders, nil, nil)
}

func readFront(path, folder string, head []byte) (found Found, err error) {
	text, err := readUpTo(path, head)
	if err != nil {
		return found, err
	} else if len(text) == len(head) {
		if info, err := os.Stat(path); err == nil && info.Size() > maxBytes {
			return found, errTooLarge
		}
	}
	// A file that is added alone may have a name of its own.
	if file := filepath.Base(path); !strings.EqualFold(file, Name) {
		folder = strings.TrimSuffix(file, filepath.Ext(file))
	}
	found.Path = path
	// Nearly every file has what is needed before its second fence.
	if end := bytes.Index(text, []byte("\n---\n")); end > 0 && bytes.HasPrefix(text, []byte("---\n")) {
		if found.Front, _, err = Parse(filepath.Base(folder), string(text[:end+len("\n---")])); err == nil {
			return found, nil
		}
	}
	if found.Front, _, err = Parse(filepath.Base(folder), string(text)); err != nil && len(text) == len(head) && len(head) < maxBytes {
		return readFront(path, folder, make([]byte, maxBytes))
	}
	return found, err
}

func readUpTo(path string, buffer []byte) ([]byte, error) {
	n, err := readPlain(path, buffer)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return buffer[:n], err
	} else if _, notLink := os.Readlink(path); notLink != nil {
		return nil, err
	}
	// A link must not bring a key or the like into a prompt.
	if path, err = filepath.EvalSymlinks(path); err != nil || !strings.EqualFold(filepath.Ext(path), ".md") {
		return nil, errors.New("it is a link that does not lead to a Markdown file")
	}
	n, err = readPlain(path, buffer)
	return buffer[:n], err
}
