// Package trust guards a workspace's own skills, agent files and MCP servers. Trusting them
// copies them into the home, where agents cannot write, and only that copy is ever loaded:
// a change after the check cannot get in.
package trust

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"orkas/internal/bundle"
	"orkas/internal/home"
)

// MCPFile lists a workspace's MCP servers.
const MCPFile = ".mcp.json"

// maxMCPBytes is more than anyone will read before trusting it.
const maxMCPBytes = 1 << 20

// The folders that trust covers, each in order of priority.
var (
	SkillFolders = []string{".agents/skills", ".claude/skills"}
	AgentFolders = []string{".agents/agents", ".claude/agents"}
)

// State is how a workspace stands.
type State string

// The states. Empty is that of a workspace with nothing to trust.
const (
	Empty     State = "empty"
	Untrusted State = "untrusted"
	Changed   State = "changed"
	Trusted   State = "trusted"
)

// Workspace is a folder, and the home that knows whether it is trusted.
type Workspace struct {
	Home home.Home
	Path string
}

// record is what is stored of the user's decision.
type record struct {
	Workspace string `json:"workspace"`
	Digest    string `json:"digest"`
}

// Folder returns the copy of the trusted files, laid out as in the workspace, while the workspace has
// just those. Otherwise it returns "", and if there is anything to trust, a warning that says what to do.
func (w Workspace) Folder() (dir string, warning error) {
	tops := w.tops()
	if len(tops) == 0 {
		return "", nil
	}
	trusted, began := w.trusted(), time.Now()
	if trusted != "" && w.untouched(trusted, tops) {
		return w.copyOf(trusted), nil
	}
	files, err := w.list(tops)
	switch {
	case err != nil:
		return "", fmt.Errorf("this workspace's own skills, agents and MCP servers were not loaded: %w", err)
	case len(files.Files) == 0:
		return "", nil
	case trusted == "":
		return "", fmt.Errorf("this workspace has skills, agents or MCP servers of its own, which are not loaded until you trust them: %s", remedy)
	}
	if digest, _ := files.Read(""); digest != trusted {
		return "", fmt.Errorf("this workspace's own skills, agents or MCP servers have changed since you trusted them, and are not loaded: %s", remedy)
	}
	w.remember(trusted, tops, files, began)
	return w.copyOf(trusted), nil
}

const remedy = "look at them with `orkas trust --show` and run `orkas trust`, or open Skills in the page's settings"

// MCP returns the text of MCPFile if the workspace has one and is trusted, or else nil.
func (w Workspace) MCP() []byte {
	if _, err := os.Stat(filepath.Join(w.Path, MCPFile)); err != nil {
		return nil
	}
	dir, _ := w.Folder() // whoever loads the skills gives the warning
	if dir == "" {
		return nil
	}
	text, _ := os.ReadFile(filepath.Join(dir, MCPFile))
	return text
}

func (w Workspace) list(tops []string) (*bundle.Bundle, error) {
	if info, err := os.Stat(filepath.Join(w.Path, MCPFile)); err == nil && info.Size() > maxMCPBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB: leave only its servers in it", MCPFile, maxMCPBytes>>20)
	}
	return bundle.List(w.Path, tops...)
}

// tops are those of the paths that trust covers which the workspace has.
func (w Workspace) tops() []string {
	return slices.DeleteFunc(slices.Concat(SkillFolders, AgentFolders, []string{MCPFile}), func(name string) bool {
		info, err := os.Stat(filepath.Join(w.Path, name))
		return err != nil || slices.Contains(SkillFolders, name) && isGlobal(name, info)
	})
}

// isGlobal reports whether a folder of skills is the user's own, as it is when the workspace is their home folder.
func isGlobal(name string, info os.FileInfo) bool {
	user, _ := os.UserHomeDir()
	global, err := os.Stat(filepath.Join(user, name))
	return user != "" && err == nil && os.SameFile(info, global)
}

// trusted returns the digest of what the user trusted last, or nothing.
func (w Workspace) trusted() string {
	var kept record
	text, _ := os.ReadFile(w.recordPath())
	if json.Unmarshal(text, &kept) != nil || kept.Digest == "" {
		return ""
	} else if _, err := os.Stat(w.copyOf(kept.Digest)); err != nil {
		return ""
	}
	return kept.Digest
}

func (w Workspace) store() string {
	path, err := filepath.EvalSymlinks(w.Path)
	if err != nil {
		path = w.Path
	}
	sum := sha256.Sum256([]byte(path))
	return filepath.Join(w.Home.Trust(), hex.EncodeToString(sum[:16]))
}

func (w Workspace) recordPath() string { return filepath.Join(w.store(), "trusted.json") }

func (w Workspace) copyOf(digest string) string {
	return filepath.Join(w.store(), fmt.Sprintf("%.32s", digest))
}
