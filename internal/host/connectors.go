package host

import (
	"orkas/internal/control"
	"orkas/internal/permissions"
)

func (h *Host) connectorsFeature() feature {
	return feature{join: func(s *sitting, _ *control.Terminal) (part, error) {
		s.terms.Permissions = permissions.Open(h.Home)
		return part{}, nil
	}}
}
