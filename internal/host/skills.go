package host

import (
	"slices"

	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/sandbox"
	"orkas/skills"
)

func (h *Host) skillsFeature() feature { return feature{join: joinSkills} }

func joinSkills(s *sitting, terminal *control.Terminal) (part, error) {
	catalogue := skills.Load(skills.Sources{Home: s.home, Config: s.config, UserHome: s.environ.UserHome(), Workspace: terminal.Workspace})
	s.team = catalogue.Enlist(s.team)
	for _, member := range s.team {
		catalogue.Check(member)
	}
	for _, warning := range catalogue.Warnings {
		s.warn(warning)
	}
	s.readable, s.shims = append(s.readable, catalogue.Folders...), catalogue.Shims
	return part{brief: func(definition *config.Agent, brief *agent.Brief) {
		shelf := catalogue.Shelf(definition)
		if brief.Notes = append(brief.Notes, shelf.Notes()...); !shelf.Empty() {
			brief.Tools = append(brief.Tools, shelf.Tool(skills.Means{Bash: slices.Clone(brief.Tools).Find("bash"), Confine: s.confineWith}))
		}
		if definition.Name == events.Commander {
			brief.Tools = append(brief.Tools, skills.SaveTool(s.home))
		}
	}}, nil
}

// confineWith returns a policy like the turn's in which one more folder can be read.
func (s *sitting) confineWith(readable string) (*sandbox.Policy, error) {
	terms, err := config.Confinement(s.home, s.environ, s.terms.Workspace)
	if terms.Readable = []string{readable}; err != nil {
		return nil, err
	}
	return sandbox.NewPolicy(terms)
}
