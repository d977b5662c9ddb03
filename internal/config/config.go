// Package config reads what the user has set: config.toml, the agent files and
// the terminal's environment.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orkas/providers"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 1 << 20
	// maxKeys is needed because the TOML decoder compares each key with all before it.
	maxKeys            = 20_000
	defaultMaxParallel = 8
	// defaultMaxSteps is the last guard against an agent that never finishes.
	defaultMaxSteps = 1000
)

// Config is config.toml.
type Config struct {
	Model      string              `toml:"model"`
	Fallback   []string            `toml:"fallback"`
	ImageModel string              `toml:"image_model"`
	Providers  map[string]Provider `toml:"providers"`
	Models     map[string]Model    `toml:"models"`
	Team       struct {
		MaxParallel int `toml:"max_parallel"`
		MaxSteps    int `toml:"max_steps"`
	} `toml:"team"`
	Web       Web       `toml:"web"`
	Skills    Skills    `toml:"skills"`
	Search    Search    `toml:"search"`
	Memory    Memory    `toml:"memory"`
	Evolution Evolution `toml:"evolution"`
	Sync      Sync      `toml:"sync"`

	path string
}

// Provider is a server of models.
type Provider struct {
	Wire    string   `toml:"wire"`
	BaseURL string   `toml:"base_url"`
	KeyEnv  []string `toml:"key_env"`
}

// Model holds facts about one model. Prices are in USD for a million tokens.
type Model struct {
	ContextWindow   int      `toml:"context_window"`
	MaxOutput       int      `toml:"max_output"`
	InputPrice      *float64 `toml:"input_price"`
	CachedPrice     *float64 `toml:"cached_price"`
	CacheWritePrice *float64 `toml:"cache_write_price"`
	OutputPrice     *float64 `toml:"output_price"`
}

// Load reads a home's config.toml, which need not exist.
func Load(home string) (*Config, error) {
	c := &Config{path: filepath.Join(home, fileName)}
	c.Team.MaxParallel, c.Team.MaxSteps = defaultMaxParallel, defaultMaxSteps
	if _, err := os.Lstat(c.path); errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	text, err := readText(c.path)
	if err != nil {
		return nil, err
	}
	if countKeys(text) > maxKeys {
		return nil, fmt.Errorf("%s has more than %d keys: remove those that are not needed", c.path, maxKeys)
	} else if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(c); err != nil {
		return nil, tomlProblem(c.path, text, err)
	}
	if key, cause := c.validate(); cause != "" {
		return nil, &Problem{c.path, lineOf(text, key), key[len(key)-1] + " " + cause}
	}
	return c, nil
}

// validate returns the key of a value that cannot be right, and why.
func (c *Config) validate() (key []string, cause string) {
	for field, name := range map[string]string{"model": c.Model, "image_model": c.ImageModel} {
		if _, _, ok := splitModel(name); !ok && name != "" {
			return []string{field}, `must be "provider/model"`
		}
	}
	for table, validate := range map[string]func() (field, cause string){
		"web": c.Web.validate, "search": c.Search.validate, "evolution": c.Evolution.validate,
	} {
		if field, cause := validate(); cause != "" {
			return []string{table, field}, cause
		}
	}
	if slices.ContainsFunc(c.Fallback, func(name string) bool { _, _, ok := splitModel(name); return !ok }) {
		return []string{"fallback"}, `must list models as "provider/model"`
	}
	for field, value := range map[string]int{"max_parallel": c.Team.MaxParallel, "max_steps": c.Team.MaxSteps} {
		if value < 1 {
			return []string{"team", field}, "must be at least 1"
		}
	}
	for name, provider := range c.Providers {
		switch providers.Format(provider.Wire) {
		case "", providers.Chat, providers.Responses, providers.Anthropic:
		default:
			return []string{"providers", name, "wire"}, `must be "chat", "responses" or "anthropic"`
		}
		_, isHTTP := parseHTTP(provider.BaseURL)
		switch {
		case provider.BaseURL == "" && providers.FindPreset(name).Name == "":
			return []string{"providers", name}, "needs a base_url"
		case provider.BaseURL != "" && !isHTTP:
			return []string{"providers", name, "base_url"}, mustBeHTTP
		case slices.ContainsFunc(provider.KeyEnv, func(name string) bool { return strings.Trim(name, variableCharacters) != "" }):
			return []string{"providers", name, "key_env"}, "must name environment variables that hold keys, not the keys themselves"
		}
	}
	for name, model := range c.Models {
		for field, tokens := range map[string]int{"context_window": model.ContextWindow, "max_output": model.MaxOutput} {
			if tokens < 0 {
				return []string{"models", name, field}, "must be a number of tokens"
			}
		}
		for field, price := range map[string]*float64{
			"input_price": model.InputPrice, "output_price": model.OutputPrice, "cached_price": model.CachedPrice, "cache_write_price": model.CacheWritePrice,
		} {
			if price != nil && !(*price >= 0 && *price <= 1e6) {
				return []string{"models", name, field}, "must be USD for a million tokens, from 0 up"
			}
		}
	}
	return nil, ""
}

const (
	mustBeHTTP         = "must be a URL that starts with http:// or https://, and has no query"
	variableCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
)

func parseHTTP(address string) (*url.URL, bool) {
	u, err := url.Parse(address)
	return u, err == nil && u.Host != "" && u.RawQuery == "" && (u.Scheme == "http" || u.Scheme == "https")
}

// readText returns a settings file as UTF-8, without a byte order mark.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return decodeText(file, path)
}

func decodeText(file io.Reader, path string) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if len(text) > maxFileBytes {
		return text, errTooLarge(path)
	}
	return text, err
}

func errTooLarge(what string) error {
	return fmt.Errorf("%s is larger than %d MiB: shorten it", what, maxFileBytes>>20)
}
