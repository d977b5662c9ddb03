// Package sandbox is the one way in which agents touch the machine: one path
// check for files and one executor for commands. docs/security.md says what
// they do and do not confine.
package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// privateInHome is where people keep credentials, under their home folder.
// Shell start-up files are here because that is where keys are exported.
var privateInHome = []string{
	".orkas", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials",
	".pypirc", ".password-store", ".config/gcloud", ".config/gh", ".local/share/keyrings",
	".codex/auth.json", ".claude/.credentials.json",
	".env", ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".bash_history",
	".zshenv", ".zprofile", ".zshrc", ".zsh_history", ".config/fish",
}

// Policy is what one turn's agents may reach. Its paths have no symbolic links.
type Policy struct {
	Workspace string
	// Private paths can be neither read nor written, even inside the workspace.
	Private []string
}

// NewPolicy confines agents to workspace, and keeps them out of Orkas's home
// and the credentials in the user's.
func NewPolicy(workspace, orkasHome, userHome string) (*Policy, error) {
	resolved, err := filepath.EvalSymlinks(workspace)
	if err != nil {
		return nil, fmt.Errorf("the workspace %s cannot be opened: %w", workspace, cause(err))
	}
	policy := &Policy{Workspace: resolved, Private: []string{orkasHome}}
	if filepath.IsAbs(userHome) {
		for _, name := range privateInHome {
			policy.Private = append(policy.Private, filepath.Join(userHome, name))
		}
	}
	for i, path := range policy.Private {
		if resolved, err := resolve(path); err == nil {
			policy.Private[i] = resolved
		}
	}
	// The paths reach the keeper as JSON, which would change these into others.
	if all := resolved + strings.Join(policy.Private, ""); !utf8.ValidString(all) {
		return nil, errors.New("the workspace or a home is reached through a folder whose name is not UTF-8: rename it")
	}
	return policy, nil
}

// check is the one path check. It returns where path really leads, relative
// to the workspace.
func (p *Policy) check(path string) (string, error) {
	switch {
	case path == "":
		return "", errors.New("the path is empty: give one inside the workspace")
	case path == "~" || strings.HasPrefix(path, "~/"):
		return "", fmt.Errorf("%s: ~ is not expanded; use a path inside %s", path, p.Workspace)
	case os.IsPathSeparator(path[len(path)-1]):
		return "", fmt.Errorf("%s names a folder: name a file, or use the bash tool", path)
	}
	full := path
	if !filepath.IsAbs(path) {
		full = p.Workspace + string(filepath.Separator) + path
	}
	resolved, err := resolve(full)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, cause(err))
	}
	if !within(p.Workspace, resolved) {
		return "", fmt.Errorf("%s is outside the workspace: use a path inside %s", path, p.Workspace)
	}
	for _, private := range p.Private {
		// Ignoring case holds on the file systems that do.
		if within(strings.ToLower(private), strings.ToLower(resolved)) {
			return "", fmt.Errorf("%s is private to the user and out of agents' reach: do the job without it", path)
		}
	}
	return filepath.Rel(p.Workspace, resolved)
}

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
