//go:build unix

package tree

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOptions(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{
		ignoreName: "*.log\nout/\nout/**\nlogs/*", "logs/1.log": "", "a.log": "", "out/x/1.log": "", "private/key": "", "src/a": "", "src/b.log": "",
		"inner/.git/HEAD": "", "inner/.git/info/exclude": "b", "inner/a.log": "", "inner/b": "",
	})
	must(t, os.Symlink("private", filepath.Join(dir, "link")))
	private := func(path string) bool { return path == "private" }
	for want, options := range map[string]Options{
		".gitignore inner/a.log link private/key src/a":    {},
		".gitignore inner inner/a.log link logs src src/a": {Skip: private, Folders: true},
		"src/a":       {Start: "./src/"},
		"out/x/1.log": {Start: "out"},
		"logs/1.log":  {Start: "logs"},
		"src/b.log":   {Start: "src/b.log"},
	} {
		if got := strings.Join(walked(t, dir, options), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for start, want := range map[string]string{
		"..": "outside", "/src": "outside", "link/key": "symbolic link", "private/key": "permission denied", "absent": "no such file", "src/a/b": "not a directory",
	} {
		if err := Walk(t.Context(), open(t, dir), Options{Start: start, Skip: private}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("starting at %s: got %v, want %q", start, err, want)
		}
	}
	var mu sync.Mutex
	var ignored []string
	walked(t, dir, Options{Ignored: func(path string, folder bool) {
		mu.Lock()
		defer mu.Unlock()
		ignored = append(ignored, path+" "+strconv.FormatBool(folder))
	}})
	if slices.Sort(ignored); !slices.Equal(ignored, []string{"a.log false", "inner/b false", "logs/1.log false", "out true", "src/b.log false"}) {
		t.Errorf("ignored %q", ignored)
	}
}

func read(e Entry) (string, error) {
	file, err := e.Open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	return string(text), err
}

func TestEntriesOfEveryType(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{"folder/file": "text"})
	must(t, os.Chmod(filepath.Join(dir, "folder"), 0o750|os.ModeSticky|os.ModeSetgid))
	must(t, os.Symlink("folder/file", filepath.Join(dir, "link")))
	must(t, unix.Mkfifo(filepath.Join(dir, ignoreName), 0o600))
	must(t, unix.Mkfifo(filepath.Join(dir, gitName), 0o600))
	must(t, Walk(t.Context(), open(t, dir), Options{Folders: true}, func(e Entry) error {
		want, _ := os.Lstat(filepath.Join(dir, e.Path))
		got, err := e.Info()
		if err != nil || got.Mode() != want.Mode() || got.Size() != want.Size() || !got.ModTime().Equal(want.ModTime()) || e.Type != want.Mode().Type() {
			t.Errorf("%s: got %v, %v, want %v", e.Path, got, err, want)
		}
		if text, err := read(e); (err == nil && text == "text") != (e.Path == "folder/file") {
			t.Errorf("%s: read %q, %v", e.Path, text, err)
		}
		return nil
	}))
}

func TestEntriesReplacedDuringTheWalk(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	write(t, outside, map[string]string{"secret": "secret"})
	write(t, dir, map[string]string{"folder/a": "", "file": "", "fifo": ""})
	replace := map[string]func(string) error{
		"folder": func(at string) error { return os.Symlink(outside, at) },
		"file":   func(at string) error { return os.Symlink(filepath.Join(outside, "secret"), at) },
		"fifo":   func(at string) error { return unix.Mkfifo(at, 0o600) },
	}
	var unreadable string
	options := Options{Folders: true, Unreadable: func(path string, _ error) { unreadable += path }}
	must(t, Walk(t.Context(), open(t, dir), options, func(e Entry) error {
		at := filepath.Join(dir, e.Path)
		if replace[e.Path] == nil {
			return errors.New("visited " + e.Path)
		}
		err := errors.Join(os.RemoveAll(at), replace[e.Path](at))
		if text, err := read(e); err == nil {
			t.Errorf("%s: read %q", e.Path, text)
		}
		return err
	}))
	if unreadable != "folder" {
		t.Errorf("unreadable: %q", unreadable)
	}
}

func TestStoppingClosesEveryFolder(t *testing.T) {
	dir := t.TempDir()
	for i := range 50 {
		write(t, dir, map[string]string{strconv.Itoa(i%7) + "/" + strconv.Itoa(i) + "/file": ""})
	}
	root := open(t, dir)
	before, _ := os.ReadDir("/dev/fd")
	if err := Walk(t.Context(), root, Options{}, func(Entry) error { return io.ErrShortWrite }); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("after a failed visit: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := Walk(ctx, root, Options{}, func(Entry) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
	if after, _ := os.ReadDir("/dev/fd"); len(after) > len(before) {
		t.Errorf("%d descriptors before, %d after", len(before), len(after))
	}
}
