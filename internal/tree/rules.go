package tree

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	gitName       = ".git"
	ignoreName    = ".gitignore"
	maxIgnoreSize = 4 << 20
	// maxIgnoreNames counts lines and slashes, each of which takes memory however little stands before it.
	maxIgnoreNames = 500_000
)

// rules is a chain of ignore files, the one that has the last word first. Nil ignores nothing.
type rules struct {
	patterns []pattern
	depth    int // how many names of a path lead to the file's folder
	weaker   *rules
}

func (r *rules) with(patterns []pattern, depth int) *rules {
	if len(patterns) == 0 {
		return r
	}
	return &rules{patterns, depth, r}
}

func (r *rules) ignore(names []string, folder bool) bool {
	for ; r != nil; r = r.weaker {
		for i := range slices.Backward(r.patterns) {
			if p := &r.patterns[i]; p.matches(names[r.depth:], folder) {
				return !p.negated
			}
		}
	}
	return false
}

// inside gives the rules for a folder that was asked for by name. Those that
// ignore it are dropped, since "*" or "build/**" would hide all that it holds.
func (r *rules) inside(names []string) *rules {
	if r.ignore(names, true) {
		return nil
	}
	return r
}

// ignoreAllIn says whether the rules ignore whatever a folder holds, as "build/*" does.
func (r *rules) ignoreAllIn(names []string) bool {
	anything := append(slices.Clip(names), "\x00\x00")
	return r.ignore(anything, false) && r.ignore(anything, true)
}

// readRules adds f's own rules to those it inherited. mayHold saves looking for absent files.
func (w *walker) readRules(f *folder, mayHold func(name string) bool) {
	if mayHold(gitName) {
		if r, ok := w.repositoryRules(filepath.Join(w.base, f.prefix), len(f.names)); ok {
			f.rules = r
		}
	}
	entry := f.entry(ignoreName, 0)
	if !mayHold(ignoreName) || w.skips(entry.Path) {
		return
	}
	if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() {
		return
	}
	text, err := readAll(entry.Open())
	if err != nil {
		w.unreadable(entry.Path, err)
	}
	f.rules = f.rules.with(parsePatterns(text), len(f.names))
}

// repositoryRules gives the rules that a repository starts with, if dir is the top of one.
func (w *walker) repositoryRules(dir string, depth int) (r *rules, ok bool) {
	git := filepath.Join(dir, gitName)
	git = pointedTo(git, "gitdir: ", git) // a worktree or a submodule
	if _, err := os.Lstat(filepath.Join(git, "HEAD")); err != nil {
		return nil, false
	}
	git = pointedTo(filepath.Join(git, "commondir"), "", git)
	return r.with(w.global, depth).with(w.patternsAt(filepath.Join(git, "info", "exclude")), depth), true
}

// pointedTo gives the path that file holds after label, or else the fallback.
func pointedTo(file, label, fallback string) string {
	text, err := readPath(file)
	target, labelled := strings.CutPrefix(strings.TrimRight(text, "\r\n"), label)
	switch {
	case err != nil || !labelled:
		return fallback
	case filepath.IsAbs(target):
		return target
	}
	return filepath.Join(filepath.Dir(file), target)
}

// patternsAt reads an ignore file that may lie outside the root.
func (w *walker) patternsAt(file string) []pattern {
	text, err := readPath(file)
	if err != nil {
		w.unreadable(file, err)
	}
	return parsePatterns(text)
}

// readPath takes anything but a regular file for a missing one.
func readPath(file string) (string, error) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return "", os.ErrNotExist
	}
	return readAll(os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0))
}

func readAll(file io.ReadCloser, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxIgnoreSize+1))
	if len(text) > maxIgnoreSize || bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte("/")) > maxIgnoreNames {
		return "", fmt.Errorf("an ignore file may hold at most %d MiB and %d names", maxIgnoreSize>>20, maxIgnoreNames)
	}
	return string(text), err
}
