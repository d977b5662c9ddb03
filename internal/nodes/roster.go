package nodes

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"orkas/internal/home"
	"orkas/internal/hub"
	"orkas/internal/secrets"
)

// Roster is what a turn needs to know of the nodes before it reaches any. It holds no secret.
type Roster struct {
	// Hub is empty until one is chosen.
	Hub      string `json:"hub"`
	Patience int    `json:"patience_s"`
	// Nodes has the agents that each is trusted to offer.
	Nodes map[string][]string `json:"nodes"`
	// Profiles are as a node last gave them.
	Profiles map[string]Profile `json:"profiles"`
}

// credentials are the rest of the roster.
type credentials struct {
	Address hub.Address    `json:"address,omitzero"`
	Keys    map[string]key `json:"keys,omitempty"`
}

var errNoHub = errors.New("no hub is set for nodes: run `orkas node connect URL`, with the URL that `orkas hub` printed")

func vault(dir home.Home) secrets.File[credentials] {
	return secrets.File[credentials]{Store: secrets.Open(dir), Name: "nodes"}
}

// LoadRoster returns an empty one for a home that has none.
func LoadRoster(dir home.Home) (r Roster, _ error) {
	raw, err := os.ReadFile(dir.Nodes())
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return r, err
	} else if err := json.Unmarshal(raw, &r); err != nil {
		return Roster{}, fmt.Errorf("%s is damaged (%w): delete it, and connect and add the nodes again", dir.Nodes(), err)
	}
	return r, nil
}

// Agents are all those that the nodes offer, in order.
func (r Roster) Agents() (names []string) {
	for _, agents := range r.Nodes {
		names = append(names, agents...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func updateRoster(dir home.Home, change func(*Roster) error) error {
	return home.Update(dir.Nodes(), func() (Roster, error) { return LoadRoster(dir) }, func(r *Roster) error {
		if r.Nodes == nil {
			r.Nodes = map[string][]string{}
		}
		if r.Profiles == nil {
			r.Profiles = map[string]Profile{}
		}
		err := change(r)
		offered := r.Agents()
		maps.DeleteFunc(r.Profiles, func(agent string, _ Profile) bool { return !slices.Contains(offered, agent) })
		return err
	})
}
