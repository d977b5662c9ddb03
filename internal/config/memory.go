package config

import (
	"cmp"

	"orkas/providers"
)

// Memory is the [memory] table.
type Memory struct {
	Enabled bool `toml:"enabled"`
}

// Evolution is the [evolution] table.
type Evolution struct {
	Enabled bool   `toml:"enabled"`
	Model   string `toml:"model"`
	// MaxReflections and MaxTokens cap a round. They are nil for the defaults.
	MaxReflections *int `toml:"max_reflections"`
	MaxTokens      *int `toml:"max_tokens"`
}

// Caps returns how many reflections and tokens one round may take.
func (e Evolution) Caps() (reflections, tokens int) {
	return *cmp.Or(e.MaxReflections, new(5)), *cmp.Or(e.MaxTokens, new(100_000))
}

func (e Evolution) validate() (field, cause string) {
	_, _, named := splitModel(e.Model)
	switch reflections, tokens := e.Caps(); {
	case e.Model != "" && !named:
		return "model", `must be "provider/model"`
	case reflections < 1:
		return "max_reflections", "must be at least 1"
	case tokens < 1:
		return "max_tokens", "must be at least 1"
	}
	return "", ""
}

// Reflectors returns the model that [evolution] names, or else the small model of usual's vendor and then usual.
// The fallbacks are not among them: nobody is waiting for a reflection.
func (s *Services) Reflectors(usual string) ([]providers.Candidate, error) {
	named := s.config.Evolution.Model
	c, err := s.Candidate(cmp.Or(named, usual))
	if err != nil {
		return nil, err
	}
	if small := providers.SmallModel(c.Vendor); named == "" && small != "" && small != c.Model {
		provider, _, _ := splitModel(usual)
		cheap, err := s.Candidate(provider + "/" + small)
		return []providers.Candidate{cheap, c}, err
	}
	return []providers.Candidate{c}, nil
}
