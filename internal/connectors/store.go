package connectors

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/permissions"
	"orkas/internal/secrets"
	"orkas/internal/trust"
	"orkas/providers"
)

const editorOrigin = "the editor"

// stored has the user's servers, in order of name.
func (s Setting) stored() secrets.File[[]Server] {
	return secrets.File[[]Server]{Store: secrets.Open(s.Home), Name: "connectors"}
}

// Load returns the user's connectors, then those of the workspace if it is trusted, then those in an editor's mcpServers JSON.
// The first with a name keeps it. Nothing is started.
func (s Setting) Load(editor []byte) (all []Connector, warnings []string, err error) {
	servers, err := s.stored().Load()
	for _, server := range servers {
		all = append(all, Connector{Server: server, Setting: s})
	}
	read := func(origin string, text []byte) {
		if len(text) == 0 {
			return
		}
		servers, skipped, err := Parse(bytes.NewReader(text))
		if err != nil {
			skipped = []string{err.Error()}
		}
		for _, server := range servers {
			if i := slices.IndexFunc(all, func(c Connector) bool { return c.Name == server.Name }); i < 0 {
				all = append(all, Connector{server, s, origin})
			} else if all[i].URL != server.URL || !slices.Equal(all[i].Command, server.Command) {
				skipped = append(skipped, fmt.Sprintf("%s is skipped, since you have another connector of that name: rename one", server.Name))
			}
		}
		for _, reason := range skipped {
			warnings = append(warnings, origin+": "+reason)
		}
	}
	if s.Workspace != "" {
		read(filepath.Join(s.Workspace, trust.MCPFile), trust.Workspace{Home: s.Home, Path: s.Workspace}.MCP())
	}
	read(editorOrigin, editor)
	return all, warnings, err
}

// Find returns the connector that a user means by a name, with or without its prefix.
func (s Setting) Find(name string) (Connector, error) {
	all, _, err := s.Load(nil)
	if i := indexOf(all, name); i >= 0 {
		return all[i], nil
	} else if err != nil {
		return Connector{}, err
	}
	return Connector{}, fmt.Errorf("there is no connector %q: `orkas mcp list` shows what there is", name)
}

func indexOf(all []Connector, name string) int {
	if i := slices.IndexFunc(all, func(c Connector) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return i
	}
	custom, _ := customName(name)
	return slices.IndexFunc(all, func(c Connector) bool { return c.Name == custom })
}

// Secrets are the credentials of these connectors, which share a setting.
func Secrets(all []Connector) (keys []providers.Key) {
	var logins map[string]login
	if i := slices.IndexFunc(all, func(c Connector) bool { return c.URL != "" }); i >= 0 {
		logins, _ = all[i].logins().Load() // tokens that cannot be read are never sent
	}
	for _, c := range all {
		var filled []providers.Key
		server, _ := c.resolve(func(variable, value string) {
			if secretName(variable, value) && !filepath.IsAbs(value) {
				filled = append(filled, providers.Key{Label: variable, Secret: value})
			}
		})
		keys = append(append(keys, server.secrets()...), filled...)
		if token := logins[loginKey(server)].Token; token != nil {
			keys = append(keys, providers.Key{Label: c.Name + "'s token", Secret: token.AccessToken})
		}
	}
	return keys
}

// CheckFree refuses a name that one of the user's connectors has.
func (s Setting) CheckFree(name string) error {
	servers, err := s.stored().Load()
	if slices.ContainsFunc(servers, func(other Server) bool { return other.Name == name }) {
		return fmt.Errorf("there is a connector %s already: remove it first, or choose another name", name)
	}
	return err
}

// Add connects to a server, signing in by visit if it asks for that, and stores it only if it answers.
func (s Setting) Add(ctx context.Context, server Server, visit func(address string)) (*Listing, error) {
	if err := s.CheckFree(server.Name); err != nil {
		return nil, err
	}
	c := Connector{Server: server, Setting: s}
	listing, err := c.Refresh(ctx)
	if errors.Is(err, ErrSignIn) {
		listing, err = c.SignIn(ctx, visit)
	}
	if err == nil {
		err = s.Save(server)
	}
	if err != nil {
		if s.CheckFree(server.Name) == nil {
			_ = c.forget() // the failure says more
		}
		return nil, err
	}
	return listing, nil
}

// Save stores a server as the user's, without connecting.
func (s Setting) Save(server Server) error {
	if err := s.Home.Create(); err != nil {
		return err
	}
	return s.stored().Update(func(servers *[]Server) error {
		at, _ := slices.BinarySearchFunc(*servers, server, func(a, b Server) int { return strings.Compare(a.Name, b.Name) })
		if len(*servers) >= maxServers {
			return fmt.Errorf("you have %d connectors, which is the limit: remove one", maxServers)
		}
		*servers = slices.Insert(*servers, at, server)
		return s.CheckFree(server.Name)
	})
}

func (c Connector) update(change func(servers []Server, at int) []Server) error {
	if c.Origin != "" {
		return fmt.Errorf("%s comes from %s: change it there", c.Name, c.Origin)
	}
	return c.stored().Update(func(servers *[]Server) error {
		if at := slices.IndexFunc(*servers, func(s Server) bool { return s.Name == c.Name }); at >= 0 {
			*servers = change(*servers, at)
		}
		return nil
	})
}

// Enable switches the connector on or off, from the next turn.
func (c Connector) Enable(on bool) error {
	return c.update(func(servers []Server, at int) []Server {
		servers[at].Disabled = !on
		return servers
	})
}

// Remove drops the connector with its sign-in and its permissions. The files that it wrote in its folder stay.
func (c Connector) Remove() error {
	if err := c.update(func(servers []Server, at int) []Server { return slices.Delete(servers, at, at+1) }); err != nil {
		return err
	}
	return c.forget()
}

func (c Connector) forget() error {
	_ = os.Remove(c.Home.ConnectorFolder(c.Name)) // only if it is empty
	_, err := permissions.Open(c.Home).RemoveIf(func(p permissions.Permission) bool {
		return p.Category == events.ConnectorConcern && strings.HasSuffix(p.Pattern, c.pattern(""))
	})
	return errors.Join(err, os.RemoveAll(c.listingPath()), c.SignOut())
}
