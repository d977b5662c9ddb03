package config

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed agents/coder.md
var builtinCoder string

// Team is the agents that the commander can dispatch to, in order of name.
type Team []*Agent

// LoadTeam reads a home's agent files. The built-in coder is in the team unless a file has its name.
func LoadTeam(home string) (Team, error) {
	dir := filepath.Join(home, "agents")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var team Team
	for _, entry := range entries {
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !strings.EqualFold(filepath.Ext(entry.Name()), ".md") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		text, err := readText(path)
		if err != nil {
			return nil, err
		}
		agent, err := parseAgent(path, string(text))
		if err != nil {
			return nil, err
		}
		if other := team.Find(agent.Name); other != nil {
			return nil, agent.Problem("name", fmt.Sprintf("%s has the name %q too: rename one of them", other.path, agent.Name))
		}
		team = append(team, agent)
	}

	coder, err := parseAgent("coder.md", builtinCoder)
	if err != nil {
		return nil, err
	}
	if team.Find(coder.Name) == nil {
		team = append(team, coder)
	}
	slices.SortFunc(team, func(a, b *Agent) int { return strings.Compare(a.Name, b.Name) })
	return team, nil
}

// Find returns the agent with that name, in any letter case, or nil.
func (t Team) Find(name string) *Agent {
	if i := slices.IndexFunc(t, func(a *Agent) bool { return strings.EqualFold(a.Name, name) }); i >= 0 {
		return t[i]
	}
	return nil
}

// Names lists the agents.
func (t Team) Names() []string {
	names := make([]string, len(t))
	for i, agent := range t {
		names[i] = agent.Name
	}
	return names
}
