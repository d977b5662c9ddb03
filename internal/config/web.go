package config

import (
	"fmt"
	"net/netip"
	"strings"

	"orkas/internal/fetch"
)

const braveKeyEnv = "BRAVE_API_KEY"

// Web is how agents may use the web.
type Web struct {
	Search     string   `toml:"search"`
	SearchURL  string   `toml:"search_url"`
	AllowHosts []string `toml:"allow_hosts"`
}

// validate puts the hosts in the form that fetching compares.
func (w *Web) validate() (key, cause string) {
	_, isHTTP := parseHTTP(w.SearchURL)
	switch w.Search = strings.ToLower(w.Search); {
	case w.Search != fetch.SearXNG && w.Search != fetch.Brave && w.Search+w.SearchURL != "":
		return "search", `must be "searxng" or "brave"`
	case !isHTTP && w.SearchURL != "":
		return "search_url", mustBeHTTP
	case !isHTTP && w.Search == fetch.SearXNG:
		return "search", "needs a search_url beside it"
	}
	for i, host := range w.AllowHosts {
		if ip, err := netip.ParseAddr(host); err == nil && ip.Is6() {
			host = "[" + host + "]"
		}
		var err error
		if w.AllowHosts[i], err = fetch.Host("http://" + host); err != nil || strings.ContainsAny(host, "/*") {
			return "allow_hosts", "must list host names or addresses, with no scheme, path or wildcard"
		}
	}
	return "", ""
}

// SearchEngine returns the engine that the user has set up, or nil.
func (s *Services) SearchEngine() (*fetch.Engine, error) {
	web := s.config.Web
	if web.Search == "" {
		return nil, nil
	}
	engine := &fetch.Engine{Kind: web.Search, URL: web.SearchURL, Proxy: s.env.Proxy}
	if web.Search == fetch.Brave {
		keys := s.keys(fetch.Brave, []string{braveKeyEnv})
		if len(keys) == 0 {
			return nil, fmt.Errorf("web_search is not offered: set %s, or run `orkas key add brave`", braveKeyEnv)
		}
		engine.Key = keys[0].Secret
	}
	return engine, nil
}
