package web

import (
	"net/http"

	"orkas/internal/client"
	"orkas/internal/config"
	"orkas/internal/control"
)

func (s *server) syncRoutes() routes {
	return routes{
		"GET /api/sync":         syncRoute(s, control.SyncState),
		"POST /api/sync/init":   syncRoute(s, control.SyncInit),
		"POST /api/sync/join":   syncRoute(s, control.SyncJoin),
		"POST /api/sync/now":    syncRoute(s, control.SyncNow),
		"POST /api/sync/refill": syncRoute(s, control.SyncRefill),
		"POST /api/sync/leave":  syncRoute(s, control.SyncLeave),
		"POST /api/sync/invite": query(func(r *http.Request) (control.Invitation, error) {
			return client.Call(r.Context(), s.client, control.SyncInvite, control.InvitationLife)
		}),
		"DELETE /api/sync/devices": exchange(func(r *http.Request, device struct{ ID string }) (control.Synced, error) {
			return client.Call(r.Context(), s.client, control.SyncRemove, device.ID)
		}),
		"PUT /api/sync/live": command(func(_ *http.Request, setting struct{ Live bool }) error {
			s.editing.Lock()
			defer s.editing.Unlock()
			return config.SetLiveSync(s.Home, setting.Live)
		}),
	}
}

func syncRoute[Request, Answer any](s *server, call control.Call[Request, Answer]) handler {
	return exchange(func(r *http.Request, request Request) (Answer, error) {
		return client.Call(r.Context(), s.client, call, request)
	})
}
