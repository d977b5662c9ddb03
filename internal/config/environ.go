package config

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// Environ is a terminal's environment, as NAME=value entries.
type Environ []string

// Get returns a variable's value without the space around it.
func (e Environ) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// UserHome is the user's home folder.
func (e Environ) UserHome() string { return cmp.Or(e.Get("HOME"), e.Get("USERPROFILE")) }

func (e Environ) anyCase(name string) string {
	return cmp.Or(e.Get(name), e.Get(strings.ToLower(name)))
}

// Proxy returns the proxy for a URL, or nil for none.
func (e Environ) Proxy(target *url.URL) (*url.URL, error) {
	settings := httpproxy.Config{HTTPProxy: e.anyCase("HTTP_PROXY"), HTTPSProxy: e.anyCase("HTTPS_PROXY"), NoProxy: e.anyCase("NO_PROXY")}
	return settings.ProxyFunc()(target)
}
