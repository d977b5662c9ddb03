package memory

import (
	"fmt"
	"strings"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/secrets"
	"orkas/skills"
)

// Desk is the memory as the user reaches it, from a terminal or the page.
type Desk struct {
	Store
	Enabled bool
	// Owners are those that can be given an entry.
	Owners []string
}

// Open returns a home's memory, whether or not agents are given it.
func Open(dir home.Home, workspace string, env config.Environ, keys secrets.Stored) (Desk, error) {
	settings, err := config.Load(string(dir))
	if err != nil {
		return Desk{}, err
	}
	team, _, err := skills.Team(dir, workspace)
	desk := Desk{NewStore(dir, settings.Services(env, keys)), settings.Memory.Enabled, []string{Profile, events.Commander}}
	for _, agent := range team {
		if agent.External == nil {
			desk.Owners = append(desk.Owners, agent.Name)
		}
	}
	return desk, err
}

// Write adds the user's own entry.
func (d Desk) Write(owner, text string) (Entry, error) {
	for _, each := range d.Owners {
		if strings.EqualFold(each, owner) {
			return d.Add(each, text, Source{Author: events.User})
		}
	}
	return Entry{}, fmt.Errorf("no agent named %q keeps notes: choose one of %s", owner, strings.Join(d.Owners[1:], ", "))
}
