package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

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

// Replaces reports whether two grants are of the same folder, for the same workspaces.
func (g Grant) Replaces(other Grant) bool {
	return g.Path == other.Path && g.Workspace == other.Workspace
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

// AddGrant stores a grant, in place of any of that folder for the same workspaces.
func AddGrant(dir home.Home, grant Grant) error {
	return updateGrants(dir, func(grants *[]Grant) error {
		*grants = append(slices.DeleteFunc(*grants, grant.Replaces), grant)
		if raw, _ := json.MarshalIndent(grants, "", "  "); len(raw) > maxFileBytes {
			return fmt.Errorf("the list of grants would be larger than %d MiB: grant a folder that holds several of them", maxFileBytes>>20)
		}
		return nil
	})
}

// RemoveGrants takes back those that match, and reports whether there were any.
func RemoveGrants(dir home.Home, match func(Grant) bool) (found bool, err error) {
	err = updateGrants(dir, func(grants *[]Grant) error {
		found = slices.ContainsFunc(*grants, match)
		*grants = slices.DeleteFunc(*grants, match)
		return nil
	})
	return found, err
}

func updateGrants(dir home.Home, change func(*[]Grant) error) error {
	return home.Update(grantsFile(dir), func() ([]Grant, error) { return LoadGrants(dir) }, change)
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
