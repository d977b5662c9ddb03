package external

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/permissions"
	"orkas/skills"
)

// Roster is a home's external agents, as they would be started from one terminal.
type Roster struct {
	Home      home.Home
	Environ   config.Environ
	Workspace string
}

// Entry is an external agent or, with no Name, a CLI that no agent uses.
type Entry struct {
	Name  string `json:"name,omitempty"`
	CLI   string `json:"cli,omitempty"`
	Title string `json:"title,omitempty"`
	// Origin is set if its file is a workspace's or a marketplace's.
	Origin skills.Tier `json:"origin,omitempty"`
	// Command is empty if Problem says why it cannot be started.
	Command string   `json:"command,omitempty"`
	Problem string   `json:"problem,omitempty"`
	Env     []string `json:"env,omitempty"`
	// Allowed is set if it starts in this workspace without a question, and Reason is what that question says.
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason,omitempty"`
}

// List returns the external agents, and then the other CLIs, installed or not.
func (r Roster) List() (entries []Entry, err error) {
	team, _, err := skills.Team(r.Home, r.Workspace)
	if err != nil {
		return nil, err
	}
	team = slices.DeleteFunc(team, func(a *config.Agent) bool { return a.External == nil })
	for _, name := range config.CLIs {
		if !slices.ContainsFunc(team, func(a *config.Agent) bool { return a.External.CLI == name }) {
			team = append(team, &config.Agent{External: &config.External{CLI: name}})
		}
	}
	for _, agent := range team {
		entries = append(entries, r.describe(agent))
	}
	return entries, nil
}

func (r Roster) describe(agent *config.Agent) Entry {
	entry := Entry{Name: agent.Name, CLI: agent.External.CLI, Title: cliNamed(agent.External.CLI).title, Env: agent.External.Env, Origin: skills.Origin(r.Home, agent)}
	if launch, err := Plan(agent, r.Environ, r.Workspace); err != nil {
		entry.Problem = err.Error()
	} else {
		concern := launch.Concern()
		entry.Command, entry.Reason, entry.Allowed = launch.Command(), concern.Reason, permissions.Open(r.Home).Has(concern.Pattern)
	}
	return entry
}

// Add saves a new agent, whose program must be installed. With neither a CLI nor a command, its name is taken for the CLI.
func (r Roster) Add(draft config.Agent, x config.External) (Entry, error) {
	if x.CLI == "" && len(x.Command) == 0 && slices.Contains(config.CLIs, strings.ToLower(draft.Name)) {
		x.CLI = draft.Name
	}
	draft.Description = cmp.Or(draft.Description, cmp.Or(cliNamed(strings.ToLower(x.CLI)).title, draft.Name)+
		", another program's agent with its own tools and model. Use it when the user asks for it.")
	agent, err := config.DraftExternal(draft, x)
	if err == nil {
		_, err = Plan(agent, r.Environ, r.Workspace)
	}
	if err == nil {
		_, err = config.SaveAgent(string(r.Home), agent)
	}
	if err != nil {
		return Entry{}, err
	}
	return r.describe(agent), nil
}

// Allow lets an agent start in this workspace without a question. If the user was shown a command, it must still be that one.
func (r Roster) Allow(name, shown string) (Entry, error) {
	agent, err := r.find(name)
	if err != nil {
		return Entry{}, err
	}
	launch, err := Plan(agent, r.Environ, r.Workspace)
	if err != nil {
		return Entry{}, err
	} else if shown != "" && shown != launch.Command() {
		return Entry{}, fmt.Errorf("the command of %s has changed since it was shown: look at it again", agent.Name)
	}
	err = permissions.Open(r.Home).Add(launch.Concern())
	return r.describe(agent), err
}

// Revoke has an agent ask again, in every workspace.
func (r Roster) Revoke(name string) error {
	removed, err := permissions.Open(r.Home).RemoveIf(func(p permissions.Permission) bool {
		return p.Category == Category && strings.HasPrefix(p.Pattern, patternOf(strings.ToLower(name)))
	})
	if err == nil && removed == 0 {
		_, err = r.find(name)
	}
	return err
}

func (r Roster) find(name string) (*config.Agent, error) {
	team, warnings, err := skills.Team(r.Home, r.Workspace)
	if err != nil {
		return nil, err
	} else if agent := team.Find(name); agent != nil && agent.External != nil {
		return agent, nil
	}
	// A warning may say why it was left out.
	return nil, errors.Join(fmt.Errorf("there is no external agent named %q: `orkas external list` shows what there is", name), errors.Join(warnings...))
}
