package config

import "go.yaml.in/yaml/v4"

// AgentSkills is the skills field.
type AgentSkills struct{}

func (a *Agent) setSkills(*yaml.Node) error { return nil }
