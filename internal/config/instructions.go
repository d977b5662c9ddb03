package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orkas/events"
)

const maxInstructionBytes = 32 << 10

// instructionFiles are tried in order in each folder.
var instructionFiles = []string{"AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD", "CLAUDE.md", "claude.md", "Claude.md", "CLAUDE.MD"}

// Instructions returns what a project tells agents: one file from each folder,
// from the top of its repository down to the workspace. open returns a file of
// a folder, and refuses one that leads out of it.
func Instructions(workspace string, open func(dir, name string) (*os.File, error)) (text string, warnings []string) {
	var parts []string
	room := maxInstructionBytes
	// The nearest file comes first here, so that it is the last to lose room.
	for _, dir := range projectFolders(workspace) {
		at := slices.IndexFunc(instructionFiles, func(name string) bool { _, err := os.Lstat(filepath.Join(dir, name)); return err == nil })
		if at < 0 {
			continue
		}
		path := filepath.Join(dir, instructionFiles[at])
		file, err := open(dir, instructionFiles[at])
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s is left out of the prompt: %s", path, err))
			continue
		}
		raw, _ := decodeText(file, path) // a file that is too long is cut below
		_ = file.Close()
		content := strings.TrimSpace(strings.ToValidUTF8(withLF(string(raw)), "\uFFFD"))
		if len(content) > room {
			warnings = append(warnings, fmt.Sprintf("%s is cut short in the prompt, which has %d KiB for instructions", path, maxInstructionBytes>>10))
			content = events.Clip(content, room) + "\n[Cut short: the file has the rest.]"
		}
		if room = max(room-len(content), 0); content != "" {
			parts = append(parts, fmt.Sprintf("The project's instructions, from %s:\n%s", path, content))
		}
	}
	slices.Reverse(parts)
	return strings.Join(parts, "\n\n"), warnings
}

// projectFolders returns the workspace and, inside a repository, the folders above it up to the top.
func projectFolders(workspace string) (dirs []string) {
	for dir := workspace; ; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dirs
		} else if dir == filepath.Dir(dir) {
			return dirs[:1]
		}
	}
}

func withLF(text string) string { return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) }
