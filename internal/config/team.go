package config

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"orkas/internal/home"
)

//go:embed agents/*.md
var builtinFiles embed.FS

var builtins = sync.OnceValue(func() (team Team) {
	paths, _ := fs.Glob(builtinFiles, "agents/*.md")
	for _, path := range paths {
		text, _ := builtinFiles.ReadFile(path)
		agent, err := parseAgent(path, string(text))
		if err != nil {
			panic(err)
		}
		agent.Path, team = "", append(team, agent)
	}
	return team
})

// Team is the agents that the commander can dispatch to, in order of name.
type Team []*Agent

func agentFolder(dir string) string { return filepath.Join(dir, "agents") }

// LoadTeam reads a home's agent files, in subfolders too. A built-in agent is in the team unless a file has its name.
func LoadTeam(dir string) (team Team, err error) {
	err = filepath.WalkDir(agentFolder(dir)+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir(), strings.HasPrefix(entry.Name(), "."), !strings.EqualFold(filepath.Ext(path), ".md"):
			return nil
		}
		agent, err := ReadAgent(path)
		// A collection of agents has notes among them.
		if problem, ok := errors.AsType[*Problem](err); ok && problem.Cause == noFrontMatter && (filepath.Dir(path) != agentFolder(dir) || strings.EqualFold(entry.Name(), "readme.md")) {
			return nil
		} else if err != nil {
			return err
		} else if other := team.Find(agent.Name); other != nil {
			return agent.Problem("name", fmt.Sprintf("%s has the name %q too: rename one of them", other.Path, agent.Name))
		}
		team = append(team, agent)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, agent := range builtins() {
		if team.Find(agent.Name) == nil {
			team = append(team, agent)
		}
	}
	slices.SortFunc(team, func(a, b *Agent) int { return strings.Compare(a.Name, b.Name) })
	return team, nil
}

// ReadAgent reads one agent's file.
func ReadAgent(path string) (*Agent, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return parseAgent(path, string(text))
}

// DraftAgent returns the agent whose file would hold the fields of draft.
func DraftAgent(draft Agent) (*Agent, error) {
	front, err := yaml.Marshal(draft)
	if err == nil && draft.Tools != nil {
		var tools []byte
		tools, err = yaml.Marshal(map[string][]string{"tools": draft.Tools})
		front = append(front, tools...)
	}
	if err != nil {
		return nil, err
	}
	agent, err := parseAgent("", fmt.Sprintf("---\n%s---\n%s\n", front, strings.TrimSpace(draft.Prompt)))
	if problem, ok := errors.AsType[*Problem](err); ok {
		return nil, errors.New(problem.Cause)
	} else if err == nil && len(agent.UnknownTools()) > 0 {
		return nil, fmt.Errorf("there is no tool named %q: choose from %s", agent.UnknownTools()[0], strings.Join(ToolNames, ", "))
	}
	return agent, err
}

// PlaceFor returns where a new agent's file goes in a home. It refuses a name that one of the user's own files has.
func PlaceFor(dir string, agent *Agent) (string, error) {
	team, err := LoadTeam(dir)
	if err != nil {
		return "", err
	}
	path := filepath.Join(agentFolder(dir), agent.Name+".md")
	_, absent := os.Lstat(path)
	if other := team.Find(agent.Name); other != nil && other.Path != "" || absent == nil {
		return "", fmt.Errorf("there is an agent named %s already: choose another name, or remove that one first", agent.Name)
	}
	return path, nil
}

// SaveAgent writes a new agent's file into a home.
func SaveAgent(dir string, agent *Agent) (path string, err error) {
	if path, err = PlaceFor(dir, agent); err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return "", err
	}
	return path, home.Replace(path, []byte(agent.Text))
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
