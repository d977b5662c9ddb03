package web

import (
	"errors"
	"fmt"
	"net/http"
	"os"

	"orkas/internal/config"
	"orkas/internal/nodes"
	"orkas/sandbox"
	"orkas/skills"
)

// settings is all that the page shows outside a conversation. It has no key.
type settings struct {
	Workspace string `json:"workspace"`
	Banner    string `json:"banner"`
	Theme     string `json:"theme"`
	// Model is the one that a turn would use, and empty before the first run.
	Model string `json:"model"`
	// Problem is what is wrong with the user's files.
	Problem   string         `json:"problem"`
	Config    string         `json:"config"`
	Providers []provider     `json:"providers,omitempty"`
	Agents    []agentFile    `json:"agents,omitempty"`
	Grants    []config.Grant `json:"grants,omitempty"`
	// Remote are the agents that work on nodes, in place of any above that have their names.
	Remote config.Team `json:"remote,omitempty"`
}

type agentFile struct {
	*config.Agent
	Text string `json:"text"`
	// Origin is set for an agent of the workspace or a marketplace.
	Origin skills.Tier `json:"origin,omitempty"`
}

func (s *server) settings(r *http.Request) (settings, error) {
	all := settings{Workspace: s.Workspace, Banner: s.Banner, Theme: s.marks.theme()}
	var problems [6]error
	var team config.Team
	all.Config, problems[0] = config.Text(s.Home)
	all.Grants, problems[1] = config.LoadGrants(s.Home)
	team, _, problems[2] = skills.Team(s.Home, s.Workspace)
	for _, agent := range team {
		origin := skills.Origin(s.Home, agent)
		if origin != "" {
			agent.Path = "" // as with one that is built in, an edit makes a file of the user's own
		}
		all.Agents = append(all.Agents, agentFile{agent, agent.Text, origin})
	}
	var roster nodes.Roster
	roster, problems[5] = nodes.LoadRoster(s.Home)
	all.Remote = roster.Enlist(nil)
	var file *config.Config
	if file, problems[3] = config.Load(string(s.Home)); file != nil {
		terminal, warnings := s.terminal("")
		if len(warnings) > 0 {
			problems[4] = errors.New(warnings[0])
		}
		services := file.Services(s.Environ, terminal.Keys)
		all.Model, _ = services.Choose(r.Context(), "") // with none, the page asks for one
		all.Providers = describeProviders(file, services, terminal.Keys)
	}
	if err := errors.Join(problems[:]...); err != nil {
		all.Problem = err.Error()
	}
	return all, nil
}

func (s *server) saveConfig(_ *http.Request, edit struct{ Was, Text string }) error {
	return s.editConfig(func(text string) (string, error) {
		if text != edit.Was {
			return "", errors.New("config.toml has changed since it was opened here: copy your edit, and open the settings again")
		}
		return edit.Text, nil
	})
}

func (s *server) editConfig(change func(text string) (string, error)) error {
	s.editing.Lock()
	defer s.editing.Unlock()
	was, err := config.Text(s.Home)
	if err != nil {
		return err
	}
	text, err := change(was)
	if err != nil || text == was {
		return err
	}
	return config.Save(s.Home, text)
}

func (s *server) saveAgent(_ *http.Request, edit struct{ Name, Text string }) error {
	return config.WriteAgent(s.Home, edit.Name, edit.Text)
}

func (s *server) removeAgent(_ *http.Request, which struct{ Name string }) error {
	team, err := config.LoadTeam(string(s.Home))
	if err != nil {
		return err
	} else if agent := team.Find(which.Name); agent != nil && agent.Path != "" {
		return os.Remove(agent.Path)
	}
	return fmt.Errorf("%s has no file to remove", which.Name)
}

func (s *server) addGrant(_ *http.Request, grant config.Grant) error {
	terms, err := config.Confinement(s.Home, s.Environ, "")
	if err == nil {
		grant.Path, err = s.realFolder(grant.Path)
	}
	if err == nil {
		grant.Path, err = sandbox.CheckGrant(grant.Path, terms)
	}
	if err != nil {
		return err
	}
	return config.AddGrant(s.Home, grant)
}

func (s *server) removeGrant(_ *http.Request, grant config.Grant) error {
	_, err := config.RemoveGrants(s.Home, grant.Replaces)
	return err
}
