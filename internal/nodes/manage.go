package nodes

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"orkas/internal/home"
	"orkas/internal/hub"
	"orkas/internal/permissions"
)

// Connect chooses the hub through which this home reaches its nodes. A patience of 0 leaves it as it is.
func Connect(dir home.Home, url string, patience int) (hub.Address, error) {
	if patience != 0 && (patience < minPatience || patience > maxPatience) {
		return hub.Address{}, fmt.Errorf("the patience must be from %d to %d seconds", minPatience, maxPatience)
	} else if _, err := ParsePairing(url); err == nil {
		return hub.Address{}, errors.New("that is a node's URL: give your own, which `orkas hub` printed")
	}
	address, err := hub.ParseAddress(url)
	if err != nil {
		return address, err
	}
	conn, err := hub.Dial(address)
	if err != nil {
		return address, err
	}
	conn.Close()
	return address, updateRoster(dir, func(r *Roster) error {
		r.Hub, r.Patience = address.String(), cmp.Or(patience, r.Patience, DefaultPatience)
		return vault(dir).Update(func(c *credentials) error {
			c.Address = address
			return nil
		})
	})
}

// Disconnect has this home forget its hub and its nodes, which other desktops may go on using.
func Disconnect(dir home.Home) error {
	err := updateRoster(dir, func(r *Roster) error {
		if err := revoke(dir, slices.Collect(maps.Keys(r.Nodes))...); err != nil {
			return err
		}
		*r = Roster{}
		return vault(dir).Update(func(c *credentials) error {
			*c = credentials{}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(dir.Nodes())
}

// revoke takes back what some nodes are always allowed, which a later machine of the same name would inherit.
func revoke(dir home.Home, names ...string) error {
	_, err := permissions.Open(dir).RemoveIf(func(p permissions.Permission) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(p.Pattern, reasonMark(name)) })
	})
	return err
}

// Invitation is what it takes to start a node that has been added.
type Invitation struct {
	Name   string   `json:"name"`
	Agents []string `json:"agents"`
	URL    string   `json:"url"`
	// Login is set for a stock NATS cluster: the user that its operator must add to the account.
	Login string `json:"login,omitempty"`
}

// Add trusts a new node to offer some agents, and has the hub admit it.
func Add(dir home.Home, name string, agents []string) (invitation Invitation, _ error) {
	p, err := named(name, agents)
	if err != nil {
		return invitation, err
	}
	_, _ = rand.Read(p.Key[:])
	err = enrol(dir, &p, func() error {
		conn, c, err := dial(dir)
		if err != nil {
			return err
		}
		defer conn.Close()
		if p.Address, err = hub.Admit(conn, c.Address, p.guest()); errors.Is(err, hub.ErrNoService) {
			p.Address.User, p.Address.Password = "node-"+p.Name, rand.Text()
			invitation.Login = fmt.Sprintf("{user: %q, password: %q, permissions: %s}", p.Address.User, p.Address.Password, p.guest().Permissions())
			return nil
		}
		return err
	})
	invitation.Name, invitation.Agents, invitation.URL = p.Name, p.Agents, p.URL()
	return invitation, err
}

// Adopt trusts a node that another desktop of the same user has added.
func Adopt(dir home.Home, url string) (Pairing, error) {
	p, err := ParsePairing(url)
	if err != nil {
		return p, err
	}
	return p, enrol(dir, &p, func() error { return nil })
}

func enrol(dir home.Home, p *Pairing, admit func() error) error {
	return updateRoster(dir, func(r *Roster) error {
		if r.Hub == "" {
			return errNoHub
		} else if r.Nodes[p.Name] != nil {
			return fmt.Errorf("there is a node named %s already: choose another name, or remove that one first", p.Name)
		} else if err := admit(); err != nil {
			return err
		}
		r.Nodes[p.Name] = p.Agents
		return vault(dir).Update(func(c *credentials) error {
			if c.Keys == nil {
				c.Keys = map[string]key{}
			}
			c.Keys[p.Name] = p.Key
			return nil
		})
	})
}

// Remove stops trusting a node, and has the hub disconnect it. If only the first could be done, the warning says so.
func Remove(dir home.Home, name string) (warning string, _ error) {
	name = strings.ToLower(strings.TrimSpace(name))
	err := updateRoster(dir, func(r *Roster) error {
		if r.Nodes[name] == nil {
			return fmt.Errorf("there is no node named %q: `orkas node list` shows those there are", name)
		} else if err := revoke(dir, name); err != nil {
			return err
		}
		delete(r.Nodes, name)
		return vault(dir).Update(func(c *credentials) error {
			delete(c.Keys, name)
			return nil
		})
	})
	if err != nil {
		return "", err
	}
	conn, _, err := dial(dir)
	if err == nil {
		defer conn.Close()
		err = hub.Dismiss(conn, name)
	}
	const removed = "It gets no more tasks from here, but its login stays"
	if errors.Is(err, hub.ErrNoService) {
		return fmt.Sprintf("%s: have the cluster's operator remove the user node-%s.", removed, name), nil
	} else if err != nil {
		return fmt.Sprintf("%s until you add and remove it again, because %s.", removed, err), nil
	}
	return "", nil
}
