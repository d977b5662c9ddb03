package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"orkas/internal/fetch"
	"orkas/providers"
)

// ErrNoKey is the cause for a provider that is known, and needs a key that is not set.
var ErrNoKey = errors.New("no key is set")

// Providers lists the presets, then those that only the file has, and then a hub's.
func (s *Services) Providers() (names []string) {
	for _, preset := range providers.Presets {
		names = append(names, preset.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(s.config.Providers)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if s.Login().BaseURL != "" {
		names = append(names, Managed)
	}
	return names
}

// KeyOwners lists the names under which a key can be stored.
func (s *Services) KeyOwners() []string { return append(s.Providers(), fetch.Brave) }

// address is the URL that the user has set for a provider, if any.
func (s *Services) address(name string) string {
	set := s.env.Get(providers.FindPreset(name).URLEnv)
	if name == providers.Ollama && set != "" {
		set = ollamaURL(set)
	} else if name == Managed {
		set = s.Login().BaseURL
	}
	return strings.TrimRight(cmp.Or(set, s.config.Providers[name].BaseURL), "/")
}

// ollamaURL reads OLLAMA_HOST as Ollama does: the scheme, the port and the host may each be left out.
func ollamaURL(host string) string {
	if !strings.Contains(host, "://") {
		name, port, err := net.SplitHostPort(strings.TrimRight(host, "/"))
		if err != nil {
			name, port = strings.Trim(host, "[]/"), "11434"
		}
		if name == "" || name == "0.0.0.0" {
			name = "127.0.0.1"
		}
		host = "http://" + net.JoinHostPort(name, port)
	}
	return strings.TrimSuffix(strings.TrimRight(host, "/"), "/v1") + "/v1"
}

func (s *Services) keyVariables(name string) []string {
	if named := s.config.Providers[name].KeyEnv; len(named) > 0 {
		return named
	}
	return providers.FindPreset(name).KeyEnv
}

// keys are those in the variables, and then the stored ones.
func (s *Services) keys(name string, variables []string) (keys []providers.Key) {
	add := func(label, secret string) {
		if secret != "" && !slices.ContainsFunc(keys, func(key providers.Key) bool { return key.Secret == secret }) {
			keys = append(keys, providers.Key{Label: label, Secret: secret})
		}
	}
	for _, variable := range variables {
		add(variable, s.env.Get(variable))
	}
	for i, secret := range s.stored[name] {
		add(fmt.Sprintf("stored %s key %d", name, i+1), secret)
	}
	return keys
}

// Secrets returns every key and password of this terminal that Orkas knows of, in use or not.
func (s *Services) Secrets() (keys []providers.Key) {
	password := func(label, address string) {
		if u, err := url.Parse(address); err == nil {
			secret, _ := u.User.Password()
			keys = append(keys, providers.Key{Label: "the password for " + label, Secret: secret})
		}
	}
	for _, name := range slices.AppendSeq(s.Providers(), maps.Keys(s.stored)) {
		keys = append(keys, s.keys(name, slices.Concat(s.config.Providers[name].KeyEnv, providers.FindPreset(name).KeyEnv))...)
		password(name, s.address(name))
	}
	keys = append(keys, s.keys(fetch.Brave, []string{braveKeyEnv})...)
	password("web_search", s.config.Web.SearchURL)
	password("the proxy", s.env.anyCase("HTTP_PROXY"))
	password("the proxy", s.env.anyCase("HTTPS_PROXY"))
	return keys
}

// Provider returns how a provider is reached, as a candidate that names no model.
func (s *Services) Provider(name string) (c providers.Candidate, err error) {
	preset, set, address := providers.FindPreset(name), s.config.Providers[name], s.address(name)
	c.BaseURL, c.Vendor = cmp.Or(address, preset.BaseURL), preset.Name
	if c.BaseURL == "" && name == Managed {
		return c, ErrLoggedOut
	} else if c.BaseURL == "" {
		return c, fmt.Errorf("unknown provider %q: use one of %s, or add [providers.%s] with a base_url to %s",
			name, strings.Join(s.Providers(), ", "), name, s.config.path)
	}
	target, ok := parseHTTP(c.BaseURL)
	if !ok {
		return c, fmt.Errorf("%s %s", preset.URLEnv, mustBeHTTP)
	}
	official := slices.IndexFunc(providers.Presets, func(p providers.Preset) bool {
		return !p.Local && strings.Contains(p.BaseURL+"/", "//"+target.Host+"/")
	})
	format := preset.Format
	if official >= 0 {
		c.Vendor = providers.Presets[official].Name
	} else if name == providers.OpenAI { // some other server that speaks its language
		c.Vendor, format = "", providers.Chat
	}
	if c.Format = cmp.Or(providers.Format(set.Wire), format, providers.Chat); c.Format == providers.Anthropic {
		c.BaseURL = strings.TrimSuffix(c.BaseURL, "/v1")
	}

	variables := s.keyVariables(name)
	c.Keys, c.KeyHelp = s.keys(name, variables), "run `orkas key add "+name+"`"
	if len(variables) > 0 {
		c.KeyHelp = fmt.Sprintf("set %s to a valid key, or %s", strings.Join(variables, " or "), c.KeyHelp)
	}
	if name == Managed && set.BaseURL == "" {
		login := s.Login()
		c.Client, c.KeyHelp = providers.Trusting(login.Pin+login.CA, login.TLSConfig()), "ask the hub's operator; `orkas login` shows how your login stands"
	}
	if len(c.Keys) == 0 {
		// A server of the user's own may need no key, unless the file names one for it.
		if len(set.KeyEnv) > 0 || official >= 0 {
			return c, fmt.Errorf("%w for %s: %s", ErrNoKey, name, c.KeyHelp)
		}
		c.Keys = []providers.Key{{}}
	}
	if c.Proxy, err = s.env.Proxy(target); err != nil {
		return c, errors.New("HTTP_PROXY or HTTPS_PROXY is not a URL")
	}
	return c, nil
}
