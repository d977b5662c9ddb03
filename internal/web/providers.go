package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"orkas/internal/config"
	"orkas/internal/doctor"
	"orkas/internal/secrets"
	"orkas/providers"
)

type provider struct {
	Name  string `json:"name"`
	Local bool   `json:"local"`
	// URL is the one in config.toml, and Usual the preset's.
	URL   string `json:"url"`
	Usual string `json:"usual"`
	// Variables are those that hold a key for it, and Stored are its other keys.
	Variables []string    `json:"variables,omitempty"`
	Stored    []listedKey `json:"stored,omitempty"`
}

type listedKey struct {
	Fingerprint string `json:"fingerprint"`
	Ending      string `json:"ending"`
}

func describeProviders(file *config.Config, services *config.Services, stored secrets.Stored) (all []provider) {
	for _, name := range services.Providers() {
		preset := providers.FindPreset(name)
		p := provider{Name: name, Local: preset.Local || preset.Name == "", URL: file.Providers[name].BaseURL, Usual: preset.BaseURL}
		for _, key := range stored[name] {
			p.Stored = append(p.Stored, listedKey{secrets.Fingerprint(key), secrets.Ending(key)})
		}
		candidate, _ := services.Provider(name) // one that cannot be used has no keys
		for _, key := range candidate.Keys {
			if key.Secret != "" && !slices.Contains(stored[name], key.Secret) {
				p.Variables = append(p.Variables, key.Label)
			}
		}
		all = append(all, p)
	}
	return all
}

// setUp is what the user has typed for a provider. What is empty stays as it is.
type setUp struct{ Provider, URL, Key, Model string }

func (u *setUp) tidy() (err error) {
	u.Provider, u.URL, u.Model = strings.TrimSpace(u.Provider), strings.TrimSpace(u.URL), strings.TrimSpace(u.Model)
	if u.Key, err = secrets.ParseKey(u.Key); err != nil {
		return err
	} else if u.Provider == "" || strings.ContainsAny(u.Provider, "/ ") {
		return errors.New("the provider needs a name, without spaces or slashes")
	}
	return nil
}

// services is what the page's turns could reach, were u saved.
func (s *server) services(u setUp) (*config.Services, error) {
	file, err := config.Load(string(s.Home))
	if err != nil {
		return nil, err
	}
	terminal, _ := s.terminal("") // the settings report keys that cannot be read
	if u.Key != "" {
		terminal.Keys = secrets.Stored{u.Provider: {u.Key}}
	}
	if u.URL != "" {
		set := file.Providers[u.Provider]
		set.BaseURL = u.URL
		file.Providers = map[string]config.Provider{u.Provider: set}
	}
	return file.Services(s.Environ, terminal.Keys), nil
}

func chatModels(r *http.Request, services *config.Services, provider string) (names []string, err error) {
	models, err := services.Models(r.Context(), provider)
	for _, m := range models {
		if !strings.Contains(m.Model, "embed") {
			names = append(names, m.Model)
		}
	}
	return names, err
}

func (s *server) models(r *http.Request) ([]string, error) {
	services, err := s.services(setUp{})
	if err != nil {
		return nil, err
	}
	all := []string{}
	for _, provider := range services.SetUp() {
		names, _ := chatModels(r, services, provider) // a server that is down has none
		for _, name := range names {
			all = append(all, provider+"/"+name)
		}
	}
	return all, nil
}

type trial struct {
	doctor.Finding
	Model  string   `json:"model"`
	Models []string `json:"models,omitempty"`
}

// tryProvider asks a model for a word, and saves nothing.
func (s *server) tryProvider(r *http.Request, u setUp) (t trial, err error) {
	if err := u.tidy(); err != nil {
		return t, err
	}
	services, err := s.services(u)
	if err != nil {
		return t, err
	}
	t.Models, err = chatModels(r, services, u.Provider)
	if t.Model = cmp.Or(u.Model, append(t.Models, "")[0]); t.Model == "" {
		return t, cmp.Or(err, fmt.Errorf("%s lists no model: load one there, or type its name", u.Provider))
	}
	t.Finding = doctor.Try(r.Context(), services, u.Provider+"/"+t.Model)
	return t, nil
}

func (s *server) saveProvider(_ *http.Request, u setUp) error {
	if err := u.tidy(); err != nil {
		return err
	}
	err := s.editConfig(func(text string) (string, error) {
		if u.URL != "" {
			text = config.WithString(text, u.URL, "providers", u.Provider, "base_url")
		}
		if u.Model != "" {
			text = config.WithString(text, u.Provider+"/"+u.Model, "model")
		}
		return text, nil
	})
	if err != nil || u.Key == "" {
		return err
	}
	return secrets.Open(s.Home).Add(u.Provider, u.Key)
}

func (s *server) removeKey(_ *http.Request, which struct{ Provider, Fingerprint string }) error {
	return secrets.Open(s.Home).RemoveByFingerprint(which.Provider, which.Fingerprint)
}
