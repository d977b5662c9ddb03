package web

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

const maxFolders = 200

// typedPath makes a path absolute as a shell in the workspace would.
func (s *server) typedPath(typed string) string {
	path := strings.TrimSpace(typed)
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = s.Environ.UserHome() + path[1:]
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(s.Workspace, path)
	}
	return path
}

// realFolder returns the folder that a typed path leads to.
func (s *server) realFolder(typed string) (string, error) {
	path, err := filepath.EvalSymlinks(s.typedPath(typed))
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder: give the path of one that exists", typed)
	}
	return path, nil
}

type folderList struct {
	// Path is the real one of the folder that was typed, unless there is a Problem with it as a workspace.
	Path    string `json:"path"`
	Problem string `json:"problem"`
	// Completions are the folders whose paths start with what was typed.
	Completions []string `json:"completions"`
}

func (s *server) folders(r *http.Request) (folderList, error) {
	typed, list := r.FormValue("path"), folderList{Completions: []string{}}
	path, err := s.realFolder(typed)
	if err == nil {
		_, err = s.policy(path)
	}
	if list.Path = path; err != nil {
		list.Problem = err.Error()
	}
	start, prefix := filepath.Split(typed)
	parent, _ := s.realFolder(start)
	entries, _ := os.ReadDir(parent) // a folder that cannot be read has no completions
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && strings.HasPrefix(name, prefix) && (name[0] != '.' || prefix != "") && len(list.Completions) < maxFolders {
			list.Completions = append(list.Completions, start+name)
		}
	}
	return list, nil
}
