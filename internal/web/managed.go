package web

import (
	"errors"
	"net/http"

	"orkas/internal/config"
	"orkas/internal/gateway"
)

// managed has no user if there is no login.
type managed struct {
	gateway.Status
	Problem string `json:"problem,omitempty"`
}

func (s *server) managedRoutes() routes {
	return routes{
		"GET /api/managed": query(func(r *http.Request) (managed, error) {
			status, err := gateway.Check(r.Context(), s.Home, s.Environ)
			if err != nil && !errors.Is(err, config.ErrLoggedOut) {
				return managed{status, err.Error()}, nil
			}
			return managed{Status: status}, nil
		}),
		"POST /api/managed": exchange(func(r *http.Request, given struct{ URL string }) (gateway.Status, error) {
			return gateway.LogIn(r.Context(), s.Home, s.Environ, given.URL)
		}),
		"DELETE /api/managed": command(func(*http.Request, nothing) error { return config.ForgetLogin(s.Home) }),
	}
}
