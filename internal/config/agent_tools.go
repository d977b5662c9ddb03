package config

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

var (
	writingTools = []string{"write_file", "edit_file", "bash", "jobs", "generate_image", allConnectors}

	// ToolNames are all that an agent's file can list.
	ToolNames = append([]string{"read_file", "stat_file", "search_files", "grep_files", "web_fetch", "web_search", "ask_user", "skill", "kb_search", "memory"}, writingTools...)
)

// foreignTools has ours for each of Claude Code's and OpenCode's. One with none has no counterpart here.
var foreignTools = map[string][]string{
	"read": {"read_file", "stat_file"}, "write": {"write_file"}, "edit": {"edit_file"}, "multiedit": {"edit_file"}, "patch": {"edit_file"},
	"grep": {"grep_files"}, "glob": {"search_files"}, "ls": {"search_files"}, "list": {"search_files"},
	"webfetch": {"web_fetch"}, "websearch": {"web_search"}, "askuserquestion": {"ask_user"}, "bashoutput": {"jobs"}, "killshell": {"jobs"}, "killbash": {"jobs"},
	"agent": {}, "task": {}, "todowrite": {}, "todoread": {}, "notebookedit": {}, "notebookread": {}, "slashcommand": {}, "exitplanmode": {},
}

// Allows reports whether the agent may use a tool.
func (a *Agent) Allows(tool string) bool {
	return (a.Tools == nil || slices.Contains(a.Tools, tool)) && !slices.Contains(a.Denied, tool)
}

// UnknownTools are those in the agent's list that Orkas does not have.
func (a *Agent) UnknownTools() []string {
	return slices.DeleteFunc(slices.Clone(a.Tools), func(name string) bool {
		return slices.Contains(ToolNames, name) || strings.HasPrefix(name, connectorPrefix)
	})
}

// setTools reads a list, or a map from names to true or false. An empty value is no tools at all: a list is never widened.
func (a *Agent) setTools(value *yaml.Node) (ok bool) {
	var switches map[string]bool
	if value.Kind != yaml.MappingNode {
		names, ok := toolList(value)
		if !slices.Contains(names, "*") {
			a.Tools = append([]string{}, translateTools(names, false)...)
		}
		return ok
	} else if value.Decode(&switches) != nil {
		return false
	}
	for name, on := range switches {
		if names := []string{strings.ToLower(name)}; !on {
			a.Denied = append(a.Denied, translateTools(names, true)...)
		} else if a.Tools = append(a.Tools, translateTools(names, false)...); a.Tools == nil {
			a.Tools = []string{}
		}
	}
	slices.Sort(a.Tools)
	return true
}

// toolList splits names at commas and spaces, but not inside the brackets of a rule such as Bash(git diff:*).
func toolList(value *yaml.Node) (names []string, ok bool) {
	listed := []string{value.Value}
	if value.Kind != yaml.ScalarNode && value.Decode(&listed) != nil {
		return nil, false
	}
	depth := 0
	return strings.FieldsFunc(strings.ToLower(strings.Join(listed, ",")), func(r rune) bool {
		depth += map[rune]int{'(': 1, ')': -1}[r]
		return depth <= 0 && (r == ',' || r == ';' || unicode.IsSpace(r))
	}), true
}

// translateTools errs towards less: a rule for part of a tool allows none of it, and denies all of it.
func translateTools(names []string, denying bool) (ours []string) {
	for _, name := range names {
		whole, _, _ := strings.Cut(name, "(")
		if known, ok := foreignTools[whole]; denying || ok && len(known) == 0 {
			name = whole
		}
		translated, foreign := foreignTools[name]
		if !foreign {
			translated = []string{name}
		}
		ours = append(ours, translated...)
	}
	return ours
}
