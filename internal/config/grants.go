package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"orkas/internal/home"
	"orkas/internal/secrets"
	"orkas/sandbox"
)

// Grant is a folder that the user has opened to agents.
type Grant struct {
	Path     string `json:"path"`
	ReadOnly bool   `json:"read_only"`
	// Workspace is the only one that it holds for, if it is not for all.
	Workspace string `json:"workspace,omitempty"`
}

func grantsFile(dir home.Home) string { return filepath.Join(string(dir), "grants.json") }

// LoadGrants reads a home's grants.
func LoadGrants(dir home.Home) (grants []Grant, err error) {
	raw, err := readText(grantsFile(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil && json.Unmarshal(raw, &grants) != nil {
		err = fmt.Errorf("%s is damaged: delete it, and grant the folders again", grantsFile(dir))
	}
	return grants, err
}

// UpdateGrants stores the grants that change returns.
func UpdateGrants(dir home.Home, change func([]Grant) ([]Grant, error)) error {
	return home.Update(grantsFile(dir), func() ([]Grant, error) { return LoadGrants(dir) }, func(grants *[]Grant) (err error) {
		*grants, err = change(*grants)
		return err
	})
}

// Confinement is what agents that a terminal sets to work in a workspace may reach, attachments aside.
func Confinement(dir home.Home, env Environ, workspace string) (sandbox.Terms, error) {
	terms := sandbox.Terms{Workspace: workspace, OrkasHome: string(dir), UserHome: env.UserHome(), Private: secrets.Open(dir).Hidden()}
	if config := env.Get("XDG_CONFIG_HOME"); filepath.IsAbs(config) {
		terms.Private = append(terms.Private, filepath.Join(config, "orkas"))
	}
	grants, err := LoadGrants(dir)
	for _, grant := range grants {
		if grant.Workspace == "" || grant.Workspace == workspace {
			terms.Grants = append(terms.Grants, sandbox.Grant{Path: grant.Path, ReadOnly: grant.ReadOnly})
		}
	}
	return terms, err
}
