package config

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// AgentSkills is the skills field: nil for all that an agent may see. Package skills decides what a name may stand for.
type AgentSkills []string

func (a *Agent) setSkills(value *yaml.Node) error {
	var names []string
	if value.Kind == yaml.ScalarNode && value.ShortTag() != "!!null" {
		names, _ = toolList(value) // any text splits into names
	} else if value.Decode(&names) != nil {
		return a.Problem("skills", "skills must be a list of names, such as [pdf, release-notes]")
	}
	if !slices.Contains(names, "*") {
		a.Skills = append(AgentSkills{}, names...)
	}
	return nil
}
