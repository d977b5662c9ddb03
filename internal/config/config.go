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

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes       = 1 << 20
	defaultMaxParallel = 8
)

// Config is config.toml.
type Config struct {
	Model     string              `toml:"model"`
	Fallback  []string            `toml:"fallback"`
	Providers map[string]Provider `toml:"providers"`
	Models    map[string]Model    `toml:"models"`
	Team      struct {
		MaxParallel int `toml:"max_parallel"`
	} `toml:"team"`
	Memory    Switch `toml:"memory"`
	Evolution Switch `toml:"evolution"`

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
	ContextWindow int      `toml:"context_window"`
	InputPrice    *float64 `toml:"input_price"`
	OutputPrice   *float64 `toml:"output_price"`
}

// Switch is a feature that is on or off.
type Switch struct {
	Enabled bool `toml:"enabled"`
}

// Load reads a home's config.toml, which need not exist.
func Load(home string) (*Config, error) {
	c := &Config{path: filepath.Join(home, "config.toml")}
	c.Team.MaxParallel = defaultMaxParallel
	if _, err := os.Lstat(c.path); errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	text, err := readText(c.path)
	if err != nil {
		return nil, err
	}
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(c); err != nil {
		return nil, tomlProblem(c.path, text, err)
	}
	if key, cause := c.validate(); cause != "" {
		return nil, &Problem{c.path, lineOf(text, key), key[len(key)-1] + " " + cause}
	}
	return c, nil
}

// validate returns the key of a value that cannot be right, and why.
func (c *Config) validate() (key []string, cause string) {
	if _, _, ok := splitModel(c.Model); !ok && c.Model != "" {
		return []string{"model"}, `must be "provider/model"`
	}
	if c.Team.MaxParallel < 1 {
		return []string{"team", "max_parallel"}, "must be at least 1"
	}
	for name, provider := range c.Providers {
		switch provider.Wire {
		case "", chatWire, "responses", "anthropic":
		default:
			return []string{"providers", name, "wire"}, `must be "chat", "responses" or "anthropic"`
		}
		switch {
		case provider.BaseURL == "" && name != openAI:
			return []string{"providers", name}, "needs a base_url"
		case provider.BaseURL != "" && !isHTTP(provider.BaseURL):
			return []string{"providers", name, "base_url"}, mustBeHTTP
		case slices.ContainsFunc(provider.KeyEnv, func(name string) bool { return strings.Trim(name, variableCharacters) != "" }):
			return []string{"providers", name, "key_env"}, "must name environment variables that hold keys, not the keys themselves"
		}
	}
	for name, model := range c.Models {
		for field, price := range map[string]*float64{"input_price": model.InputPrice, "output_price": model.OutputPrice} {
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

func isHTTP(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && u.RawQuery == "" && (u.Scheme == "http" || u.Scheme == "https")
}

// readText returns a settings file as UTF-8, without a byte order mark.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB: shorten it", path, maxFileBytes>>20)
	}
	return text, err
}
