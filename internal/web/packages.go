package web

import (
	"errors"
	"net/http"

	"orkas/skills/market"
	"orkas/skills/packs"
)

type packageList struct {
	Packages     []packs.Package    `json:"packages,omitempty"`
	Marketplaces []market.Summary   `json:"marketplaces,omitempty"`
	Installed    []market.Installed `json:"installed,omitempty"`
}

// packageChange has what any of these routes takes.
type packageChange struct {
	Name, URL, Ref string
	On             bool
}

// packageRoutes do their work for as long as the server lives, so that a reload of the page does not undo it.
func (s *server) packageRoutes() routes {
	packages, markets := packs.Store{Home: s.Home, Environ: s.Environ}, market.Store{Home: s.Home, Environ: s.Environ}
	return routes{
		"GET /api/packages": query(func(*http.Request) (list packageList, _ error) {
			var problems [3]error
			list.Packages, problems[0] = packages.List()
			list.Marketplaces, problems[1] = markets.List()
			list.Installed, problems[2] = markets.Installed()
			return list, errors.Join(problems[:]...)
		}),
		"POST /api/packages": exchange(func(_ *http.Request, c packageChange) (packs.Package, error) {
			return packages.Add(s.life, packs.Request{URL: c.URL, Ref: c.Ref, Name: c.Name, From: s.Workspace})
		}),
		"POST /api/packages/update": exchange(func(_ *http.Request, c packageChange) (packs.Package, error) {
			p, _, err := packages.Update(s.life, c.Name)
			return p, err
		}),
		"PUT /api/packages/dependencies": exchange(func(_ *http.Request, c packageChange) (packs.Package, error) {
			return packages.SetDependencies(s.life, c.Name, packs.Answer(c.On))
		}),
		"PUT /api/packages/enabled": command(func(_ *http.Request, c packageChange) error { return packages.SetEnabled(s.life, c.Name, c.On) }),
		"DELETE /api/packages":      command(func(_ *http.Request, c packageChange) error { return packages.Remove(s.life, c.Name) }),

		"POST /api/marketplaces": exchange(func(_ *http.Request, c packageChange) (market.Summary, error) {
			return markets.Add(s.life, market.Request{URL: c.URL, Ref: c.Ref, Name: c.Name, From: s.Workspace})
		}),
		"POST /api/marketplaces/update": exchange(func(_ *http.Request, c packageChange) (market.Summary, error) { return markets.Update(s.life, c.Name) }),
		"DELETE /api/marketplaces":      command(func(_ *http.Request, c packageChange) error { return markets.Remove(s.life, c.Name) }),
		"GET /api/marketplaces/items":   query(func(r *http.Request) ([]market.Offer, error) { return markets.Search(r.URL.Query().Get("search")) }),
		"POST /api/marketplaces/items": exchange(func(_ *http.Request, c packageChange) (market.Installed, error) {
			return markets.Install(s.life, c.Name)
		}),
		"DELETE /api/marketplaces/items": command(func(_ *http.Request, c packageChange) error { return markets.Uninstall(s.life, c.Name) }),
	}
}
