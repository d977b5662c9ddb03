package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"orkas/internal/secrets"
	"orkas/providers"
)

// Services is what one terminal can reach: the settings, with its variables and the stored keys.
type Services struct {
	config *Config
	env    Environ
	stored secrets.Stored

	mu sync.Mutex
	// resolved lets a turn's agents share what a server has said of a model.
	resolved map[string]providers.Candidate
}

// Services joins the settings to a terminal.
func (c *Config) Services(env Environ, stored secrets.Stored) *Services {
	return &Services{config: c, env: env, stored: stored, resolved: map[string]providers.Candidate{}}
}

// Choose returns the model for a turn: the one asked for, else ORKAS_MODEL,
// else the file's, else the first that is usable.
func (s *Services) Choose(ctx context.Context, asked string) (string, error) {
	if name := cmp.Or(asked, s.env.Get("ORKAS_MODEL"), s.config.Model); name != "" {
		return name, nil
	}
	for _, provider := range s.SetUp() {
		if provider == Managed && s.Login().BaseURL != "" { // every hub has it, and one that is down should say so
			return Managed + "/default", nil
		}
		models, _ := s.Models(ctx, provider) // the next may do
		if i := slices.IndexFunc(models, func(m providers.Listed) bool { return !m.Embeds }); i >= 0 {
			return provider + "/" + models[i].Model, nil
		}
	}
	return "", fmt.Errorf("no model is set. Set ORKAS_MODEL to provider/model, or just a key such as OPENAI_API_KEY or ANTHROPIC_API_KEY "+
		"(`orkas key add` stores one), or start Ollama with a model pulled; `model` in %s also sets it", s.config.path)
}

// Fallbacks are the models to go on with when a turn's own cannot answer.
func (s *Services) Fallbacks() []string { return s.config.Fallback }

// SetUp lists the providers to which the user has given a key or a URL, and last Ollama, which may just be running.
func (s *Services) SetUp() []string {
	return append(slices.DeleteFunc(s.Providers(), func(name string) bool {
		return name == providers.Ollama || s.address(name) == "" && len(s.keys(name, s.keyVariables(name))) == 0
	}), providers.Ollama)
}

// Models lists a provider's models, its default first: from the catalogue, or
// else from the server, and with those that the file names.
func (s *Services) Models(ctx context.Context, provider string) ([]providers.Listed, error) {
	c, err := s.Provider(provider)
	if err != nil {
		return nil, err
	}
	var models []providers.Listed
	if s.address(provider) != "" || providers.FindPreset(provider).Local {
		models, err = providers.Served(ctx, c.Endpoint, c.Keys[0].Secret)
	}
	if len(models) == 0 {
		models = providers.Catalogue(cmp.Or(c.Vendor, provider))
	}
	for _, name := range slices.Concat([]string{s.config.Model}, s.config.Fallback, slices.Sorted(maps.Keys(s.config.Models))) {
		owner, model, _ := splitModel(name)
		if owner == provider && !slices.ContainsFunc(models, func(m providers.Listed) bool { return m.Model == model }) {
			models = append(models, providers.Listed{Model: model})
		}
	}
	for i, m := range models {
		models[i].Facts = s.known(provider, c.Vendor, m.Model).Or(m.Facts)
	}
	return models, err
}

// known is what the file and then the catalogue say of a model.
func (s *Services) known(provider, vendor, model string) providers.Facts {
	stated := s.config.Models[provider+"/"+model]
	return providers.Facts{
		Window: stated.ContextWindow, MaxOutput: stated.MaxOutput, InputPrice: stated.InputPrice, OutputPrice: stated.OutputPrice,
		CachedPrice: stated.CachedPrice, CacheWritePrice: stated.CacheWritePrice,
	}.Or(providers.Catalogued(cmp.Or(vendor, provider), model))
}

// Candidate returns where and with which keys a provider/model name is served.
func (s *Services) Candidate(name string) (providers.Candidate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c, ok := s.resolved[name]; ok {
		return c, nil
	}
	provider, model, ok := splitModel(name)
	if !ok {
		return providers.Candidate{}, fmt.Errorf("the model %q names no provider: write it as provider/model, such as openai/%s", name, strings.Trim(name, "/"))
	}
	c, err := s.Provider(provider)
	if err != nil {
		return c, err
	}
	c.Name, c.Model = name, model
	c.Facts = providers.Survey(c.Endpoint, c.Keys[0].Secret, s.known(provider, c.Vendor, model))
	s.resolved[name] = c
	return c, nil
}

// Candidates returns a model and then its fallbacks, leaving out with a
// warning those that cannot be used. Only for want of a key is that the model itself.
func (s *Services) Candidates(name string) (usable []providers.Candidate, warnings []string, err error) {
	var first error
	for i, each := range append([]string{name}, s.config.Fallback...) {
		c, err := s.Candidate(each)
		switch {
		case i > 0 && each == name:
		case err == nil:
			usable = append(usable, c)
		case i == 0 && !errors.Is(err, ErrNoKey):
			return nil, nil, err
		default:
			first, warnings = cmp.Or(first, err), append(warnings, fmt.Sprintf("%s is passed over: %s", each, err))
		}
	}
	if len(usable) == 0 {
		return nil, nil, first
	}
	return usable, warnings, nil
}

func splitModel(name string) (provider, model string, ok bool) {
	provider, model, _ = strings.Cut(name, "/")
	return provider, model, provider != "" && model != ""
}
