// Package sandbox is the one way in which agents touch the machine: one path
// check for files and one executor for commands. docs/security.md says what
// they do and do not confine.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"orkas/sandbox/risk"
)

// Terms are what a Policy is made from. Paths are absolute.
type Terms struct {
	Workspace, OrkasHome, UserHome string
	Grants                         []Grant
	// Attachments are single files, read-only.
	Attachments []string
	// Private paths are out of reach, like the user's credentials.
	Private []string
	// Readable folders, which need not exist yet, are read-only, and may lie inside Orkas's home.
	// A link from elsewhere, which an agent may have made, opens nothing in it.
	Readable []string
}

// Grant is a folder that the user has opened to agents. Path is what CheckGrant returned.
type Grant struct {
	Path     string
	ReadOnly bool
}

// Policy is what one turn's agents may reach.
type Policy struct {
	// Workspace has no symbolic links.
	Workspace string

	userHome string
	startup  []string
	broad    bool
	rules    atomic.Pointer[rules]
	searched func() *gitFiles
	// consented holds what Update wrote to each guarded path.
	consented sync.Map
}

// NewPolicy leaves out a grant that has gone, has become a link or would now be refused.
func NewPolicy(terms Terms) (*Policy, error) {
	workspace, err := filepath.EvalSymlinks(terms.Workspace)
	if err != nil {
		return nil, fmt.Errorf("the workspace %s cannot be opened: %w", terms.Workspace, cause(err))
	}
	p := &Policy{Workspace: workspace, userHome: terms.home()}
	p.startup, p.searched = inHome(p.userHome, startupInHome), sync.OnceValue(p.findGitFiles)
	rs := terms.closed()
	if closed := rs.at(workspace); closed.Reach == private {
		return nil, fmt.Errorf("%s is out of agents' reach, so the workspace cannot be there: start in another folder", closed.Path)
	}
	rs = rs.with(writable, workspace)
	readOnly := slices.Clone(terms.Attachments)
	for _, grant := range terms.Grants {
		switch path, err := checkGrant(grant.Path, rs); {
		case err != nil || path != filepath.Clean(grant.Path):
		case grant.ReadOnly:
			readOnly = append(readOnly, path)
		case rs.at(path).Reach != writable:
			rs = rs.with(writable, path)
		}
	}
	for i, given := range append(readOnly, terms.Readable...) {
		path := realPath(given)
		if r := rs.at(path); r.Reach == outside || i >= len(readOnly) && r.Reach == private && r.Path == realPath(terms.OrkasHome) &&
			(within(r.Path, given) || within(filepath.Clean(terms.OrkasHome), given)) {
			rs = rs.with(readable, path)
		}
	}
	for _, dir := range systemFolders() {
		r := rs.at(dir).Reach
		if r >= readable {
			rs = rs.with(system, dir)
		}
		p.broad = p.broad || r == writable
	}
	p.broad = p.broad || p.userHome != "" && rs.at(p.userHome).Reach == writable
	// The paths reach the keeper as JSON, which would change these into others.
	if i := slices.IndexFunc(rs, func(r rule) bool { return !utf8.ValidString(r.Path) }); i >= 0 {
		return nil, fmt.Errorf("the name %q is not UTF-8: rename it", rs[i].Path)
	}
	p.rules.Store(&rs)
	return p, nil
}

func (t Terms) home() string {
	if !filepath.IsAbs(t.UserHome) {
		return ""
	}
	return realPath(t.UserHome)
}

func (t Terms) closed() rules {
	paths := inHome(t.home(), privateInHome)
	for _, path := range append([]string{t.OrkasHome}, t.Private...) {
		if path != "" {
			paths = append(paths, realPath(path))
		}
	}
	return rules{}.with(private, paths...)
}

// CheckGrant returns the real path of a folder that may be granted, to be stored
// in a Grant. Of terms it uses the two homes and Private.
func CheckGrant(path string, terms Terms) (string, error) {
	return checkGrant(path, terms.closed())
}

func checkGrant(path string, rs rules) (string, error) {
	resolved, err := filepath.Abs(path)
	if err == nil {
		resolved, err = resolve(resolved)
	}
	holds := func(dir string) bool { return withinAny([]string{resolved}, dir) }
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", path, cause(err))
	case rs.at(resolved).Reach == private:
		return "", fmt.Errorf("%s holds credentials or Orkas's own files, and cannot be granted", path)
	case withinAny(systemFolders(), resolved) && !within(removableDrives, resolved) || slices.ContainsFunc(systemFolders(), holds):
		return "", fmt.Errorf("%s belongs to the system, and cannot be granted: copy what is needed to another folder", path)
	case !isFolder(resolved):
		return "", fmt.Errorf("%s is not a folder: grant an existing folder, or attach a file", path)
	}
	return resolved, nil
}

// Broad reports whether agents can write to the user's whole home or to the
// top of the file system. Every write and command then needs the user's consent.
func (p *Policy) Broad() bool { return p.broad }

// Resolve is the one path check. It returns where path really leads, if agents
// may read there. The last parts of path need not exist.
func (p *Policy) Resolve(path string) (string, error) {
	switch {
	case path == "":
		return "", errors.New("the path is empty: give one inside the workspace")
	case path == "~" || strings.HasPrefix(path, "~/"):
		return "", fmt.Errorf("%s: ~ is not expanded; use a path inside %s", path, p.Workspace)
	}
	resolved, err := resolve(from(p.Workspace, path))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, cause(err))
	}
	switch p.rules.Load().at(resolved).Reach {
	case outside:
		return "", fmt.Errorf("%s is outside the workspace: use a path inside %s, or ask the user to run `orkas grant add FOLDER`", path, p.Workspace)
	case system:
		return "", fmt.Errorf("%s belongs to the system and is out of agents' reach: do the job without it", path)
	case private:
		return "", fmt.Errorf("%s is private to the user and out of agents' reach: do the job without it", path)
	}
	return resolved, nil
}

// Writable reports whether a real, absolute path lies where agents may write. It does not touch the disk.
func (p *Policy) Writable(absolute string) bool { return p.rules.Load().at(absolute).Reach == writable }

// Private reports whether a real, absolute path holds credentials or Orkas's own files. It does not touch the disk.
func (p *Policy) Private(absolute string) bool { return p.rules.Load().at(absolute).Reach == private }

// Place is where commands run, for judging one.
func (p *Policy) Place() risk.Place {
	return risk.Place{Workspace: p.Workspace, Home: p.userHome, Writable: p.rules.Load().paths(writable), Sensitive: p.Private}
}

// Hidden reports whether a walk must pass over a real, absolute path: one that
// is out of reach, or is read only with consent. It does not touch the disk.
func (p *Policy) Hidden(absolute string) bool {
	return p.rules.Load().at(absolute).Reach < readable || p.isStartup(absolute)
}

func (p *Policy) isStartup(absolute string) bool {
	return slices.ContainsFunc(p.startup, func(path string) bool {
		n := len(path)
		return len(absolute) >= n && (len(absolute) == n || os.IsPathSeparator(absolute[n])) && strings.EqualFold(absolute[:n], path)
	})
}
