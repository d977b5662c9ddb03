package web

import (
	"cmp"
	"net/http"

	"orkas/internal/config"
	"orkas/internal/external"
)

// externalOrder is the body of every request about external agents. Each uses a few of the fields.
type externalOrder struct {
	config.External
	Name, Description, Workspace string
	// Shown is the command that the user is allowing.
	Shown string
}

func (s *server) externalRoutes() routes {
	roster := func(workspace string) (external.Roster, error) {
		folder, err := s.realFolder(cmp.Or(workspace, s.Workspace))
		return external.Roster{Home: s.Home, Environ: s.Environ, Workspace: folder}, err
	}
	change := func(act func(external.Roster, externalOrder) (external.Entry, error)) handler {
		return exchange(func(_ *http.Request, o externalOrder) (external.Entry, error) {
			here, err := roster(o.Workspace)
			if err != nil {
				return external.Entry{}, err
			}
			return act(here, o)
		})
	}
	return routes{
		"GET /api/external": query(func(r *http.Request) ([]external.Entry, error) {
			here, err := roster(r.FormValue("workspace"))
			if err != nil {
				return nil, err
			}
			return here.List()
		}),
		"POST /api/external": change(func(here external.Roster, o externalOrder) (external.Entry, error) {
			return here.Add(config.Agent{Name: o.Name, Description: o.Description}, o.External)
		}),
		"PUT /api/external/consent": change(func(here external.Roster, o externalOrder) (external.Entry, error) {
			return here.Allow(o.Name, o.Shown)
		}),
		"DELETE /api/external/consent": command(func(_ *http.Request, o externalOrder) error {
			return external.Roster{Home: s.Home, Workspace: cmp.Or(o.Workspace, s.Workspace)}.Revoke(o.Name)
		}),
	}
}
