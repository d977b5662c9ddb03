package nodes

import (
	"cmp"
	"slices"
	"strings"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/skills"
)

// Team returns everyone whom a turn in a workspace can be addressed to, here or on a node, and the warnings that it would get.
func Team(dir home.Home, workspace string) (config.Team, []error, error) {
	team, warnings, err := skills.Team(dir, workspace)
	if err != nil {
		return nil, nil, err
	}
	roster, err := LoadRoster(dir)
	if err != nil {
		warnings = append(warnings, err)
	}
	return roster.Enlist(team), warnings, nil
}

// Remote reports whether a member of a team works on a node, which has its file.
func Remote(agent *config.Agent) bool { return agent.Text == "" }

// Enlist returns the team with the nodes' agents, in place of any that have their names.
func (r Roster) Enlist(team config.Team) config.Team {
	for _, name := range r.Agents() {
		profile, known := r.Profiles[name]
		if local := team.Find(name); local != nil && !known {
			profile = Profile{local.Description, local.Interactive}
		}
		team = append(slices.DeleteFunc(team, func(a *config.Agent) bool { return a.Name == name }), &config.Agent{
			Name: name, Interactive: profile.Interactive,
			Description: "(on another machine, with files of its own) " + cmp.Or(profile.Description, "Use it when the user asks for it."),
		})
	}
	slices.SortFunc(team, func(a, b *config.Agent) int { return strings.Compare(a.Name, b.Name) })
	return team
}
