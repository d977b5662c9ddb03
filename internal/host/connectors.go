package host

import (
	"os"

	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/connectors"
	"orkas/internal/control"
	"orkas/internal/permissions"
)

func (h *Host) connectorsFeature() feature {
	pool := &connectors.Pool{}
	return feature{
		start: func() error {
			return serve(h, control.DropConnector, func(name string) (control.Nothing, error) {
				pool.Drop(name)
				return control.Nothing{}, nil
			})
		},
		stop:   pool.Close,
		forget: func(conversation string) error { return os.RemoveAll(h.Home.ConnectorResults(conversation)) },
		join: func(s *sitting, terminal *control.Terminal) (part, error) {
			s.terms.Permissions = permissions.Open(h.Home)
			setting := connectors.Setting{Home: h.Home, Environ: s.environ, Workspace: terminal.Workspace}
			all, warnings, err := setting.Load(terminal.Connectors)
			s.warnings = append(s.warnings, warnings...)
			if s.warn(err); len(all) == 0 {
				return part{}, nil
			}
			results := h.Home.ConnectorResults(s.terms.Conversation)
			s.secrets, s.readable = append(s.secrets, connectors.Secrets(all)...), append(s.readable, results)
			offer := pool.Offer(all, results)
			return part{brief: func(definition *config.Agent, brief *agent.Brief) {
				brief.Tools = append(brief.Tools, offer.Tools(definition)...)
			}}, nil
		},
	}
}
