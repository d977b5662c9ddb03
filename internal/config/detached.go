package config

import (
	"strings"

	"orkas/providers"
	"orkas/sandbox"
)

// Harmless returns the variables that may be kept on disk, for work that goes on without its terminal.
func (e Environ) Harmless() Environ {
	kept, names := sandbox.Inherit(e), []string{"ORKAS_SANDBOX", "XDG_CONFIG_HOME"}
	for _, preset := range providers.Presets {
		names = append(names, preset.URLEnv)
	}
	for _, name := range names {
		if value := e.Get(name); name != "" && value != "" && !strings.Contains(value, "@") {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

// ServesDetached reports whether the harmless variables and the stored keys reach a model where the terminal reaches it.
func (s *Services) ServesDetached(model string) bool {
	wanted, err := s.Candidate(model)
	if err != nil {
		return false
	}
	got, err := s.config.Services(s.env.Harmless(), s.stored).Candidate(model)
	return err == nil && got.BaseURL == wanted.BaseURL && (got.Proxy == nil) == (wanted.Proxy == nil)
}
