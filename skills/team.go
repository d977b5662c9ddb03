package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/skills/skillfile"
)

// agentFile is read at path, and known to the user as shown.
type agentFile struct{ path, shown string }

func (c *Catalogue) findAgents(copied, original string) {
	_ = filepath.WalkDir(copied, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".md") && entry.Name()[0] != '.' && !strings.EqualFold(entry.Name(), "readme.md") {
			c.agents = append(c.agents, agentFile{path, original + strings.TrimPrefix(path, copied)})
		}
		return nil // a folder that is absent has no agents
	})
}

// Enlist returns the team with the workspace's and the marketplaces' agents, which replace built-in ones but never the user's own.
// A file with a fault is left out with a warning.
func (c *Catalogue) Enlist(team config.Team) config.Team {
	for _, file := range c.agents {
		agent, err := config.ReadAgent(file.path)
		if problem, ok := errors.AsType[*config.Problem](err); ok {
			problem.Path = file.shown
		}
		if err != nil {
			c.warn(fmt.Errorf("an agent is left out: %w", err))
		} else if other := team.Find(agent.Name); other == nil || other.Path == "" {
			agent.Path = file.shown
			team = append(slices.DeleteFunc(slices.Clone(team), func(a *config.Agent) bool { return a == other }), agent)
		}
	}
	slices.SortFunc(team, func(a, b *config.Agent) int { return strings.Compare(a.Name, b.Name) })
	return team
}

// Team returns the team that a turn in a workspace would have, and the warnings that it would get.
func Team(dir home.Home, workspace string) (config.Team, []error, error) {
	team, err := config.LoadTeam(string(dir))
	if err != nil {
		return nil, nil, err
	}
	c := &Catalogue{Sources: Sources{Home: dir, Workspace: workspace}, seen: map[string]bool{}}
	c.loadWorkspace()
	c.loadMarketplaces()
	team = c.Enlist(team)
	return team, c.Warnings, nil
}

// Origin returns the tier that an agent's file comes from, or nothing for one that is built in or the user's own.
func Origin(dir home.Home, agent *config.Agent) Tier {
	under := func(folder string) bool { return strings.HasPrefix(agent.Path, folder+string(filepath.Separator)) }
	if agent.Path == "" || under(filepath.Join(string(dir), "agents")) {
		return ""
	} else if under(dir.Marketplaces()) {
		return Marketplace
	}
	return Workspace
}

// Check warns of each name in an agent's list that it cannot be given.
func (c *Catalogue) Check(agent *config.Agent) {
	for _, name := range agent.Skills {
		if named(unwrap(c.assigned(agent), nil), name) != nil {
			continue
		} else if foreign := named(unwrap(nil, c.untrusted), name); foreign != nil {
			c.warn(agent.Problem("skills", fmt.Sprintf("%s is a %s skill, which only the commander may see: read it, and make it yours with `orkas skill add %[1]s`", foreign.Name, foreign.Tier)))
		} else {
			c.warn(agent.Problem("skills", fmt.Sprintf("there is no skill named %q: `orkas skill list` shows them", name)))
		}
	}
}

// assigned returns the trusted skills that an agent may use: its private ones, and those in its list or, with no list, all.
func (c *Catalogue) assigned(agent *config.Agent) []Trusted {
	listed := map[string]bool{}
	for _, name := range agent.Skills {
		listed[skillfile.Normalise(name)] = true
	}
	all := agent.Skills == nil && agent.Allows(toolName)
	return slices.DeleteFunc(slices.Clone(c.trusted), func(t Trusted) bool {
		if t.skill.Tier == Private {
			return t.skill.From != agent.Name
		}
		return !all && !listed[t.skill.Name]
	})
}
