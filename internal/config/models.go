package config

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"orkas/providers"
)

const (
	chatWire      = "chat"
	openAI        = "openai"
	openAIKeyEnv  = "OPENAI_API_KEY"
	openAIURLEnv  = "OPENAI_BASE_URL"
	openAIBaseURL = "https://api.openai.com/v1"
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

// ChooseModel returns the model for a turn: the one asked for, else ORKAS_MODEL, else the file's.
func (c *Config) ChooseModel(asked string, env Environ) (string, error) {
	if name := cmp.Or(asked, env.Get("ORKAS_MODEL"), c.Model); name != "" {
		return name, nil
	}
	return "", fmt.Errorf("no model is set. Set ORKAS_MODEL to openai/MODEL and %s to your key, "+
		"or %s for a local server; `model` in %s also sets it", openAIKeyEnv, openAIURLEnv, c.path)
}

// Endpoint returns where and with which key a provider/model name is served.
func (c *Config) Endpoint(name string, env Environ) (providers.Endpoint, error) {
	providerName, model, ok := splitModel(name)
	if !ok {
		return providers.Endpoint{}, fmt.Errorf("the model %q names no provider: write it as provider/model, such as openai/%s", name, strings.Trim(name, "/"))
	}
	provider, err := c.provider(providerName, env)
	if err != nil {
		return providers.Endpoint{}, err
	}
	endpoint := providers.Endpoint{
		Model: model, BaseURL: strings.TrimRight(provider.BaseURL, "/"), KeyEnv: strings.Join(provider.KeyEnv, " or "),
		InputPrice: c.Models[name].InputPrice, OutputPrice: c.Models[name].OutputPrice,
	}
	for _, variable := range provider.KeyEnv {
		endpoint.Key = cmp.Or(endpoint.Key, env.Get(variable))
	}
	// A server of the user's own may need no key, unless the file names one for it.
	if endpoint.Key == "" && (len(c.Providers[providerName].KeyEnv) > 0 || endpoint.BaseURL == openAIBaseURL) {
		return providers.Endpoint{}, fmt.Errorf("no key is set for %s: set %s", name, endpoint.KeyEnv)
	}
	endpoint.Proxy, err = proxyFor(endpoint.BaseURL, env)
	return endpoint, err
}

// Keys returns the provider keys that env holds, by the name of their variable.
func (c *Config) Keys(env Environ) map[string]string {
	names := []string{openAIKeyEnv}
	for _, provider := range c.Providers {
		names = append(names, provider.KeyEnv...)
	}
	keys := map[string]string{}
	for _, name := range names {
		if key := env.Get(name); len(key) >= providers.ShortestKey {
			keys[name] = key
		}
	}
	return keys
}

func (c *Config) provider(name string, env Environ) (Provider, error) {
	provider := c.Providers[name]
	if name == openAI {
		provider.BaseURL = cmp.Or(env.Get(openAIURLEnv), provider.BaseURL, openAIBaseURL)
		if len(provider.KeyEnv) == 0 {
			provider.KeyEnv = []string{openAIKeyEnv}
		}
	}
	switch {
	case provider.BaseURL == "":
		return provider, fmt.Errorf("unknown provider %q: use %s, or add [providers.%s] with a base_url to %s", name, openAI, name, c.path)
	case !isHTTP(provider.BaseURL):
		return provider, fmt.Errorf("%s %s", openAIURLEnv, mustBeHTTP)
	case cmp.Or(provider.Wire, chatWire) != chatWire:
		return provider, fmt.Errorf("provider %s has wire = %q in %s, and this version speaks only %q", name, provider.Wire, c.path, chatWire)
	}
	return provider, nil
}

func splitModel(name string) (provider, model string, ok bool) {
	provider, model, _ = strings.Cut(name, "/")
	return provider, model, provider != "" && model != ""
}

func proxyFor(address string, env Environ) (*url.URL, error) {
	get := func(name string) string { return cmp.Or(env.Get(name), env.Get(strings.ToLower(name))) }
	settings := httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}
	target, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	return settings.ProxyFunc()(target)
}
