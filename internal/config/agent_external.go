package config

import "go.yaml.in/yaml/v4"

// External is how another program's agent is started.
type External struct{}

func (a *Agent) setExternal(string, *yaml.Node) error { return nil }
