package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"

	"orkas/internal/tree"
	"orkas/sandbox"
)

const (
	maxFiles   = 200_000
	ignoreFile = ".gitignore"
)

var errTooMany = fmt.Errorf("the knowledge base would have more than %d files: add smaller folders, or name what is not wanted in a .gitignore", maxFiles)

// file is one that belongs in the knowledge base.
type file struct {
	policy *sandbox.Policy
	// version changes when the file does, and title is its path in its root.
	version, title string
}

// survey is what lies under the roots.
type survey struct {
	mu      sync.Mutex
	files   map[string]file
	leftOut int
	// problems has the reason for each root or folder that could not be read.
	problems map[string]string
}

func version(info fs.FileInfo) string {
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), uint32(info.Mode()))
}

func (b *Base) survey(ctx context.Context, roots Roots, asker Asker) (*survey, error) {
	r, err := newReach(b.home, asker.Environ)
	if err != nil {
		return nil, err
	}
	s := &survey{files: map[string]file{}, problems: map[string]string{}}
	for _, root := range roots {
		policy, info, err := r.enter(root)
		if err == nil && info.IsDir() {
			err = s.walk(ctx, policy, asker.Environ.GlobalIgnore())
		} else if err == nil {
			err = s.add(root, file{policy, version(info), info.Name()})
		}
		if errors.Is(err, errTooMany) || ctx.Err() != nil {
			return nil, errors.Join(err, ctx.Err())
		} else if err != nil {
			s.fail(root, err)
		}
	}
	return s, nil
}

func (s *survey) walk(ctx context.Context, policy *sandbox.Policy, globalIgnore string) error {
	root, err := os.OpenRoot(policy.Workspace)
	if err != nil {
		return err
	}
	defer root.Close()
	absolute := func(relative string) string { return filepath.Join(policy.Workspace, filepath.FromSlash(relative)) }
	return tree.Walk(ctx, root, tree.Options{
		GlobalIgnore: globalIgnore,
		Ignored:      func(string, bool) { s.leaveOut() },
		Unreadable:   func(relative string, err error) { s.fail(absolute(relative), err) },
		Skip: func(relative string) bool {
			name := path.Base(relative)
			// Rules that were skipped would not be obeyed. Office keeps ~$NAME beside a document that is open.
			hidden := strings.HasPrefix(name, ".") && name != ignoreFile || strings.HasPrefix(name, "~$")
			skip := hidden || isSecret(name) || policy.Hidden(absolute(relative))
			if skip {
				s.leaveOut()
			}
			return skip
		},
	}, func(entry tree.Entry) error {
		info, err := entry.Info()
		switch {
		case err != nil || !info.Mode().IsRegular() || path.Base(entry.Path) == ignoreFile:
			s.leaveOut()
		case !utf8.ValidString(entry.Path):
			s.fail(absolute(entry.Path), errors.New("its name is not UTF-8: rename it"))
		default:
			return s.add(absolute(entry.Path), file{policy, version(info), entry.Path})
		}
		return nil
	})
}

func (s *survey) add(path string, f file) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files[path] = f; len(s.files) > maxFiles {
		return errTooMany
	}
	return nil
}

func (s *survey) leaveOut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leftOut++
}

func (s *survey) fail(path string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.problems[path] = reason(path, err)
}

// reason is an error's text, less the path that it is listed beside.
func reason(path string, err error) string {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return strings.TrimPrefix(err.Error(), path+": ")
}
