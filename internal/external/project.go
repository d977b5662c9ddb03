package external

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orkas/internal/bundle"
	"orkas/internal/config"
)

// projectFiles are where a workspace can give a CLI commands to run, or switch its checks off.
// Any other program may be an adapter for one of them.
func projectFiles(cli string) (paths []string) {
	switch cli {
	case "claude":
		return append(within(".claude", "settings.json settings.local.json hooks agents skills commands"), ".mcp.json")
	case "codex":
		return within(".codex", "config.toml hooks.json hooks rules agents")
	case "gemini":
		return within(".gemini", "settings.json .env hooks policies agents")
	case "opencode":
		return append(within(".opencode", "opencode.json opencode.jsonc plugin plugins tool tools agent agents mode modes"), "opencode.json", "opencode.jsonc")
	}
	for _, known := range config.CLIs {
		paths = append(paths, projectFiles(known)...)
	}
	return paths
}

func within(folder, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, folder+"/"+name)
	}
	return paths
}

// project is the part of a workspace that decides what a program does outside the sandbox. Any agent can write it from inside.
type project struct {
	// names is empty if the workspace has no such files. digest is of their content.
	names, digest string
}

// readProject reads a CLI's files in the workspace, and those that its command names.
func readProject(workspace, cli string, argv []string) (project, error) {
	paths := projectFiles(cli)
	for _, word := range argv {
		if _, value, ok := strings.Cut(word, "="); ok && strings.HasPrefix(word, "-") {
			word = value
		}
		if !filepath.IsAbs(word) {
			word = filepath.Join(workspace, word)
		}
		name, _ := filepath.Rel(workspace, word)
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && filepath.IsLocal(name) {
			paths = append(paths, filepath.ToSlash(name))
		}
	}
	paths = slices.DeleteFunc(paths, func(name string) bool { _, err := os.Lstat(filepath.Join(workspace, name)); return err != nil })
	if len(paths) == 0 {
		return project{}, nil
	}
	files, err := bundle.List(workspace, paths...)
	digest := ""
	if err == nil {
		digest, err = files.Read("")
	}
	if err != nil {
		return project{}, fmt.Errorf("the workspace's files for the program cannot be checked: %w", err)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q", digest, files.LeftOut))
	return project{strings.Join(paths, ", "), fmt.Sprintf("%x", sum[:12])}, nil
}
