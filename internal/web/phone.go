package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/skip2/go-qrcode"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/phone"
)

const notFromPhone = "a paired phone cannot do that: use the desktop"

// routesForPhones is all that a paired phone may ask. Any route that is not named here is closed to it.
func (s *server) routesForPhones() http.Handler {
	const one = "/api/conversations/{id}"
	mux, core := http.NewServeMux(), s.coreRoutes()
	for _, pattern := range []string{
		"GET /assets/{name}", "GET /frame/{ticket}", "GET /api/stream", "GET /api/models",
		"GET " + one, "GET " + one + "/events/{seq}", "GET " + one + "/changes", "GET " + one + "/file", "GET " + one + "/text",
		"POST " + one + "/frame", "POST " + one + "/seen", "POST " + one + "/attachments", "DELETE " + one + "/attachments",
	} {
		mux.Handle(pattern, core[pattern])
	}
	for _, do := range []string{"send", "answer", "approve", "stop", "resume", "retry"} {
		mux.Handle("POST "+one+"/"+do, exchange(func(r *http.Request, o order) (receipt, error) {
			r.SetPathValue("do", do)
			return s.actForPhone(r, o)
		}))
	}
	mux.Handle("GET /api/search", s.recallRoutes()["GET /api/search"])
	mux.Handle("GET /api/settings", query(s.settingsForPhone))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusForbidden, notFromPhone) })
	return mux
}

// actForPhone passes on only the parts of an order that open nothing new to agents.
func (s *server) actForPhone(r *http.Request, o order) (receipt, error) {
	elsewhere := func(path string) bool { _, ok := s.uploadFolder(r.PathValue("id"), path); return !ok }
	if slices.ContainsFunc(o.Attachments, elsewhere) || !slices.Contains([]events.Status{"", events.AllowedOnce, events.AllowedForRun, events.Denied}, o.Status) {
		return receipt{}, errors.New(notFromPhone)
	} else if o.Workspace != "" && o.Workspace != s.Workspace {
		if used, _ := s.client.List(r.Context(), control.Query{Workspace: o.Workspace, Limit: 1}); len(used) == 0 {
			return receipt{}, errors.New("a phone works only in folders that have a conversation: start the first on the desktop")
		}
	}
	return s.holdUploads(r, order{
		Text: o.Text, Task: o.Task, Ask: o.Ask, Status: o.Status, Workspace: o.Workspace, Model: o.Model, Budget: o.Budget, Attachments: o.Attachments,
	})
}

func (s *server) settingsForPhone(r *http.Request) (settings, error) {
	all, err := s.settings(r)
	few := settings{Workspace: all.Workspace, Banner: all.Banner, Theme: all.Theme, Model: all.Model, Remote: all.Remote}
	if all.Problem != "" || all.Model == "" {
		few.Problem = "The settings need attention: open Orkas on the desktop."
	}
	for _, agent := range all.Agents {
		few.Agents = append(few.Agents, agentFile{Agent: &config.Agent{Name: agent.Name, Description: agent.Description}})
	}
	return few, err
}

// phoneRoutes are the desktop's.
func (s *server) phoneRoutes() routes {
	book := phone.Open(s.Home)
	return routes{
		"GET /api/phones":             query(s.phones),
		"POST /api/phones":            query(func(*http.Request) (pairing, error) { return newPairing(book) }),
		"DELETE /api/phones/{device}": command(func(r *http.Request, _ nothing) error { return book.Revoke(r.PathValue("device")) }),
	}
}

type phoneList struct {
	// Origin is empty unless phones are being served.
	Origin      string         `json:"origin"`
	Fingerprint string         `json:"fingerprint"`
	Devices     []phone.Device `json:"devices"`
}

func (s *server) phones(*http.Request) (list phoneList, err error) {
	if s.Door != nil {
		list.Origin, list.Fingerprint = s.Door.Origin.String(), s.Door.Fingerprint
	}
	list.Devices, err = phone.Open(s.Home).Devices()
	return list, err
}

// pairing is an invitation with its QR code: an SVG path in a square of Size.
type pairing struct {
	phone.Invitation
	Size int    `json:"size"`
	Path string `json:"path"`
}

func newPairing(book phone.Book) (pairing, error) {
	invitation, err := book.Invite()
	if err != nil {
		return pairing{}, err
	}
	code, err := qrcode.New(invitation.URL, qrcode.Medium)
	if err != nil {
		return pairing{}, err
	}
	var path strings.Builder
	rows := code.Bitmap()
	for y, row := range rows {
		for x, dark := range row {
			if dark {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x, y)
			}
		}
	}
	return pairing{invitation, len(rows), path.String()}, nil
}
