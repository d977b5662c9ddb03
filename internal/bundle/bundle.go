// Package bundle lists, digests and copies files that others wrote, within limits and without leaving their folder.
package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"orkas/internal/stamp"
)

const (
	maxFiles = 20_000
	maxBytes = 256 << 20
	maxDepth = 32
)

// File is one regular file or folder. Path is relative to the bundle's root, with slashes.
type File struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Executable bool   `json:"executable,omitempty"`
	// Digest is set by Read.
	Digest string      `json:"-"`
	Stamp  stamp.Stamp `json:"-"`

	// source is where the links in Path lead.
	source string
}

// Bundle is some of the files under a folder, in a fixed order.
type Bundle struct {
	Files, Folders []File
	// LeftOut says which links and special files were passed over, and why.
	LeftOut []string

	root    string
	entries int
	bytes   int64
}

// List finds the files at or under paths in root. It follows the links that stay in root. A path need not exist.
func List(root string, paths ...string) (*Bundle, error) {
	root, err := filepath.EvalSymlinks(root)
	b := &Bundle{root: root}
	for _, name := range paths {
		if err == nil {
			err = b.follow(name, filepath.FromSlash(name), nil)
		}
	}
	return b, err
}

func (b *Bundle) follow(name, source string, above []string) error {
	target, err := filepath.EvalSymlinks(filepath.Join(b.root, source))
	if err != nil {
		if above != nil {
			b.LeftOut = append(b.LeftOut, name+" is a link that leads nowhere")
		}
		return nil
	}
	if source, err = filepath.Rel(b.root, target); err != nil || !filepath.IsLocal(source) {
		b.LeftOut = append(b.LeftOut, name+" is a link that leads out of "+b.root)
		return nil
	}
	return b.add(name, source, above)
}

func (b *Bundle) add(name, source string, above []string) error {
	info, err := os.Lstat(filepath.Join(b.root, source))
	if err != nil {
		return err
	}
	switch b.entries++; {
	case b.entries > maxFiles || b.bytes+info.Size() > maxBytes || len(above) > maxDepth:
		return fmt.Errorf("%s is past the limit of %d files, %d MiB and %d levels", name, maxFiles, maxBytes>>20, maxDepth)
	case info.Mode()&fs.ModeSymlink != 0:
		return b.follow(name, source, above)
	case info.Mode().IsRegular():
		b.bytes += info.Size()
		b.Files = append(b.Files, File{Path: name, Size: info.Size(), Executable: info.Mode()&0o100 != 0, Stamp: stamp.Of(info), source: source})
		return nil
	case !info.IsDir():
		b.LeftOut = append(b.LeftOut, name+" is not a regular file")
		return nil
	case slices.Contains(above, source):
		b.LeftOut = append(b.LeftOut, name+" is a link that leads in a circle")
		return nil
	}
	b.Folders = append(b.Folders, File{Path: name, Stamp: stamp.Of(info)})
	entries, err := os.ReadDir(filepath.Join(b.root, source))
	for _, entry := range entries {
		if base := entry.Name(); err == nil && base != ".git" && base != "__pycache__" && base != ".DS_Store" {
			err = b.add(path.Join(name, base), filepath.Join(source, base), append(above, source))
		}
	}
	return err
}

// From returns a file that really lies under dir, or nothing.
func (b *Bundle) From(dir string) string {
	dir, err := filepath.EvalSymlinks(dir)
	for _, file := range b.Files {
		if err == nil && strings.HasPrefix(filepath.Join(b.root, file.source), dir+string(filepath.Separator)) {
			return file.Path
		}
	}
	return ""
}

// Read digests each file, and returns a digest of them all. Unless into is empty, it writes the very bytes that it digests to that folder.
func (b *Bundle) Read(into string) (digest string, err error) {
	root, err := os.OpenRoot(b.root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	all, buffer := sha256.New(), make([]byte, 64<<10)
	for i := range b.Files {
		file := &b.Files[i]
		if err := file.read(root, into, buffer); err != nil {
			return "", err
		}
		fmt.Fprintf(all, "%q %t %s\n", file.Path, file.Executable, file.Digest)
	}
	return hex.EncodeToString(all.Sum(nil)), nil
}

func (f *File) read(root *os.Root, into string, buffer []byte) (err error) {
	in, err := root.OpenFile(f.source, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe
	if err != nil {
		return err
	}
	defer in.Close()
	hash := sha256.New()
	out := io.Writer(hash)
	if into != "" {
		var copied *os.File
		if copied, err = f.create(filepath.Join(into, filepath.FromSlash(f.Path))); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, copied.Close()) }()
		out = io.MultiWriter(hash, copied)
	}
	_, err = io.CopyBuffer(out, io.LimitReader(in, f.Size), buffer)
	f.Digest = hex.EncodeToString(hash.Sum(nil))
	return err
}

func (f *File) create(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, map[bool]fs.FileMode{false: 0o600, true: 0o700}[f.Executable])
}
