package skillfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	maxBytes = 1 << 20
	// headBytes hold nearly every front matter, so that a scan need not read bodies.
	headBytes = 4 << 10
)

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
		return "", fmt.Errorf("%s is larger than %d MiB: move most of it into other files", f.Path, maxBytes>>20)
	}
	_, body, err := Parse(filepath.Base(f.Dir()), text)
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
	}
	found.Path = path
	if found.Front, _, err = Parse(filepath.Base(folder), text); err != nil && len(text) == len(head) && len(head) < maxBytes {
		return readFront(path, folder, make([]byte, maxBytes))
	}
	return found, err
}

func readUpTo(path string, buffer []byte) (string, error) {
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		// A link must not bring a key or the like into a prompt.
		if path, err = filepath.EvalSymlinks(path); err != nil || !strings.EqualFold(filepath.Ext(path), ".md") {
			return "", errors.New("it is a link that does not lead to a Markdown file")
		}
		info, err = os.Stat(path)
	}
	if err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	// Asking for O_NONBLOCK spares the calls by which package os would set and clear it.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	n, err := io.ReadFull(file, buffer[:min(int64(len(buffer)), info.Size())])
	return string(buffer[:n]), err
}
