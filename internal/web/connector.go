package web

import (
	"net/http"

	"orkas/internal/permissions"
)

func (s *server) connectorRoutes() routes {
	allowed := permissions.Open(s.Home)
	return routes{
		"GET /api/permissions":    query(func(*http.Request) ([]permissions.Permission, error) { return allowed.List() }),
		"DELETE /api/permissions": command(func(_ *http.Request, which struct{ ID string }) error { return allowed.Remove(which.ID) }),
	}
}
