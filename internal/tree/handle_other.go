//go:build !unix

package tree

import (
	"io"
	"io/fs"
	"os"
)

// handle reaches the entries of one folder by name. A link that takes an
// entry's place during the walk can lead no further than that folder.
type handle struct{ root *os.Root }

func rootHandle(root *os.Root) (handle, error) { return handle{root}.openFolder(".") }

func (h handle) close() { _ = h.root.Close() }

func (h handle) list() ([]fs.DirEntry, error) { return fs.ReadDir(h.root.FS(), ".") }

func (h handle) openFolder(name string) (handle, error) {
	root, err := h.root.OpenRoot(name)
	return handle{root}, err
}

func (h handle) open(name string) (io.ReadCloser, error) {
	file, err := h.root.Open(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (h handle) stat(name string) (fs.FileInfo, error) { return h.root.Lstat(name) }
