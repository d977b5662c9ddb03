//go:build unix

package tree

import (
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// handle reaches the entries of one folder by name, through its descriptor.
type handle struct {
	file *os.File
	fd   int
}

func rootHandle(root *os.Root) (handle, error) {
	file, err := root.Open(".")
	if err != nil {
		return handle{}, err
	}
	defer file.Close()
	// Opened again, since listing a file that came from a Root stats every entry.
	return handle{fd: int(file.Fd())}.openFolder(".")
}

func (h handle) close() { _ = h.file.Close() }

func (h handle) list() ([]fs.DirEntry, error) { return h.file.ReadDir(-1) }

func (h handle) openAt(name string, flags int) (int, error) {
	return uninterrupted(func() (int, error) {
		return unix.Openat(h.fd, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	})
}

func (h handle) openFolder(name string) (handle, error) {
	fd, err := h.openAt(name, unix.O_DIRECTORY)
	if err != nil {
		return handle{}, err
	}
	return handle{os.NewFile(uintptr(fd), name), fd}, nil
}

func (h handle) open(name string) (io.ReadCloser, error) {
	fd, err := h.openAt(name, unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	return &file{fd: fd}, nil
}

// file saves the system calls that an os.File spends on setting itself up.
type file struct {
	fd     int
	offset int64
}

// Read uses pread, which fails on a FIFO that has taken the file's place.
func (f *file) Read(p []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Pread(f.fd, p, f.offset) })
	if err != nil {
		return 0, err
	}
	if n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	f.offset += int64(n)
	return n, nil
}

func (f *file) Close() error {
	fd := f.fd
	f.fd = -1
	return unix.Close(fd)
}

func (h handle) stat(name string) (fs.FileInfo, error) {
	info := &fileInfo{name: name}
	_, err := uninterrupted(func() (int, error) {
		return 0, unix.Fstatat(h.fd, name, &info.stat, unix.AT_SYMLINK_NOFOLLOW)
	})
	if err != nil {
		return nil, err
	}
	return info, nil
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != unix.EINTR { //nolint:errorlint // a bare errno
			return n, err
		}
	}
}

type fileInfo struct {
	name string
	stat unix.Stat_t
}

func (i *fileInfo) Name() string       { return i.name }
func (i *fileInfo) Size() int64        { return i.stat.Size }
func (i *fileInfo) ModTime() time.Time { return time.Unix(i.stat.Mtim.Unix()) }
func (i *fileInfo) IsDir() bool        { return i.Mode().IsDir() }
func (i *fileInfo) Sys() any           { return &i.stat }

func (i *fileInfo) Mode() fs.FileMode {
	mode := fs.FileMode(i.stat.Mode) & fs.ModePerm
	for bit, flag := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if i.stat.Mode&(unix.S_ISVTX<<bit) != 0 {
			mode |= flag
		}
	}
	switch i.stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	case unix.S_IFIFO:
		mode |= fs.ModeNamedPipe
	case unix.S_IFSOCK:
		mode |= fs.ModeSocket
	case unix.S_IFBLK:
		mode |= fs.ModeDevice
	case unix.S_IFCHR:
		mode |= fs.ModeDevice | fs.ModeCharDevice
	}
	return mode
}
