package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// resolve follows the links in an absolute path whose last parts need not exist yet.
func resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	if _, err := os.Readlink(path); err == nil {
		return "", errors.New("it leads through a symbolic link to nothing")
	}
	dir, name := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
	if name == "" || name == ".." {
		return "", err
	}
	if resolved, err = resolve(dir); err != nil {
		return "", err
	}
	return filepath.Join(resolved, name), nil
}

// within reports whether path is dir or lies under it. Both are clean and absolute.
func within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// cause drops the operation and path from a file error, for a message that names them itself.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// realPath is resolve for a path of ours, which stands as it is if it cannot be followed.
func realPath(path string) string {
	if resolved, err := resolve(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// withinAny ignores case, which holds on the file systems that do.
func withinAny(dirs []string, path string) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(strings.ToLower(dir), path) })
}

// from returns path, taken as relative to dir unless it is absolute.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// ancestors returns path and the folders above it, nearest first.
func ancestors(path string) []string {
	all := []string{path}
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		all = append(all, dir)
	}
	return all
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// readSettings returns the first megabyte of a regular file, or nothing.
func readSettings(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF"))
}
