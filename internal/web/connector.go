package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"orkas/internal/connectors"
	"orkas/internal/permissions"
)

// connectorDesk serves the Connectors screen.
type connectorDesk struct {
	*server
	setting connectors.Setting
	// signingIn has, by name, the outcome of each connection that waits for the browser.
	signingIn sync.Map
}

func (s *server) connectorRoutes() routes {
	allowed := permissions.Open(s.Home)
	d := &connectorDesk{server: s, setting: connectors.Setting{Home: s.Home, Environ: s.Environ, Workspace: s.Workspace}}
	return routes{
		"GET /api/permissions":    query(func(*http.Request) ([]permissions.Permission, error) { return allowed.List() }),
		"DELETE /api/permissions": command(func(_ *http.Request, which struct{ ID string }) error { return allowed.Remove(which.ID) }),

		"GET /api/connectors":              query(d.list),
		"POST /api/connectors":             exchange(d.add),
		"POST /api/connectors/preview":     exchange(d.preview),
		"GET /api/connectors/{name}":       query(d.listing),
		"POST /api/connectors/{name}/{do}": query(d.change),
	}
}

type connectorList struct {
	Connectors []connectors.Status `json:"connectors,omitempty"`
	Catalogue  []connectors.Known  `json:"catalogue"`
	Warnings   []string            `json:"warnings,omitempty"`
}

func (d *connectorDesk) list(*http.Request) (connectorList, error) {
	all, warnings, err := d.setting.Load(nil)
	list := connectorList{Catalogue: connectors.Catalogue(), Warnings: warnings}
	for _, c := range all {
		list.Connectors = append(list.Connectors, c.Status())
	}
	return list, err
}

func (d *connectorDesk) listing(r *http.Request) (*connectors.Listing, error) {
	c, err := d.setting.Find(r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	return c.Listing(), nil
}

// connectorDraft is the text of an mcpServers file, or else one server. With no Target, that is the catalogue's.
type connectorDraft struct{ JSON, Name, Target, Values string }

func (d *connectorDesk) read(draft connectorDraft) (servers []connectors.Server, skipped []string, err error) {
	server, values := connectors.Server{Name: draft.Name}, connectors.Pairs(strings.Split(draft.Values, "\n"))
	switch {
	case draft.JSON != "":
		servers, skipped, err = connectors.Parse(strings.NewReader(draft.JSON))
	case draft.Target == "":
		server, err = connectors.FromCatalogue(draft.Name)
	case connectors.IsURL(draft.Target):
		server.URL, server.Headers = draft.Target, values
		server, err = connectors.Custom(server)
	default:
		if server.Command, err = connectors.Words(draft.Target); err == nil {
			server.Env = values
			server, err = connectors.Custom(server)
		}
	}
	if err == nil && draft.JSON == "" {
		servers, err = []connectors.Server{server}, d.setting.CheckFree(server.Name)
	}
	for i := range servers {
		servers[i] = servers[i].Anchored(d.Workspace)
	}
	return servers, skipped, err
}

type connectorPreview struct {
	Servers  []shownServer `json:"servers,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
}

type shownServer struct {
	Name     string `json:"name"`
	Verbatim string `json:"verbatim"`
	Local    bool   `json:"local"`
}

func (d *connectorDesk) preview(_ *http.Request, draft connectorDraft) (shown connectorPreview, err error) {
	var servers []connectors.Server
	servers, shown.Warnings, err = d.read(draft)
	for _, server := range servers {
		shown.Servers = append(shown.Servers, shownServer{server.Name, server.Verbatim(), server.URL == ""})
	}
	return shown, err
}

// connection has SignIn set if the user must go there, after which "await" gives the outcome.
type connection struct {
	Name     string   `json:"name,omitempty"`
	SignIn   string   `json:"sign_in,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func (d *connectorDesk) add(r *http.Request, draft connectorDraft) (made connection, _ error) {
	servers, _, err := d.read(draft)
	if err != nil {
		return made, err
	} else if draft.JSON == "" {
		return d.connect(servers[0].Name, func(ctx context.Context, visit func(string)) (*connectors.Listing, error) {
			return d.setting.Add(ctx, servers[0], visit)
		})
	}
	for _, outcome := range d.setting.Import(r.Context(), servers) {
		if outcome.Problem != "" {
			made.Warnings = append(made.Warnings, outcome.Problem)
		}
	}
	return made, nil
}

// connect returns once the work has ended, or has come to a sign-in.
func (d *connectorDesk) connect(name string, work func(context.Context, func(address string)) (*connectors.Listing, error)) (connection, error) {
	visit, outcome := make(chan string, 1), make(chan error, 1)
	go func() {
		_, err := work(d.life, func(address string) { visit <- address })
		outcome <- err
	}()
	select {
	case err := <-outcome:
		return connection{Name: name}, err
	case address := <-visit:
		d.signingIn.Store(name, outcome)
		return connection{Name: name, SignIn: address}, nil
	}
}

func (d *connectorDesk) await(ctx context.Context, name string) error {
	outcome, waiting := d.signingIn.LoadAndDelete(name)
	if !waiting {
		return fmt.Errorf("no sign-in to %s is under way", name)
	}
	select {
	case err := <-outcome.(chan error):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *connectorDesk) change(r *http.Request) (made connection, _ error) {
	ctx, do := r.Context(), r.PathValue("do")
	if do == "await" {
		return made, d.await(ctx, r.PathValue("name"))
	}
	c, err := d.setting.Find(r.PathValue("name"))
	if err != nil {
		return made, err
	}
	switch do {
	case "login":
		return d.connect(c.Name, c.SignIn)
	case "logout":
		err = c.SignOut()
	case "enable", "disable":
		err = c.Enable(do == "enable")
	case "refresh":
		_, err = c.Refresh(ctx)
	case "remove":
		err = c.Remove()
	default:
		err = errors.New("the commands are refresh, enable, disable, login, await, logout and remove")
	}
	if err == nil {
		d.client.DropConnector(ctx, c.Name)
	}
	return made, err
}
