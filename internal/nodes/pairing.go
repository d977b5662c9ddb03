package nodes

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/hub"
	"orkas/internal/secrets"
)

const maxAgents = 32

// Pairing is all that a node is told: where the hub is, who it is there, and its key.
type Pairing struct {
	Address hub.Address `json:"address"`
	Name    string      `json:"name"`
	Agents  []string    `json:"agents"`
	Key     key         `json:"key"`
}

// ErrNotPairing leaves out the text, which may hold secrets.
var ErrNotPairing = errors.New("that is not a node's URL: give the whole of the one that `orkas node add` printed on the desktop, in quotes")

// ParsePairing reads a hub's URL that ends in #NAME/AGENT,AGENT/KEY.
func ParsePairing(text string) (p Pairing, err error) {
	url, fragment, _ := strings.Cut(strings.Trim(text, " \t\r\n\"'\ufeff"), "#")
	parts := strings.Split(fragment, "/")
	raw, err := base64.RawURLEncoding.DecodeString(parts[len(parts)-1])
	if len(parts) != 3 || err != nil || len(raw) != len(p.Key) {
		return p, ErrNotPairing
	} else if p, err = named(parts[0], parts[1:2]); err != nil {
		return p, err
	}
	p.Key = key(raw)
	p.Address, err = hub.ParseAddress(url)
	return p, err
}

// named checks the names of a node and its agents, which may be lists themselves.
func named(name string, agents []string) (p Pairing, err error) {
	if p.Name, err = hub.CheckName(name); err != nil {
		return p, err
	}
	for _, word := range strings.FieldsFunc(strings.Join(agents, ","), func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }) {
		agent, err := config.DraftAgent(config.Agent{Name: strings.TrimPrefix(word, "@"), Description: "remote"})
		if err != nil {
			return p, err
		}
		p.Agents = append(p.Agents, agent.Name)
	}
	if p.Agents = slices.Compact(slices.Sorted(slices.Values(p.Agents))); len(p.Agents) == 0 || len(p.Agents) > maxAgents {
		return p, fmt.Errorf("a node offers from 1 to %d agents: name them as their files on the node do", maxAgents)
	}
	return p, nil
}

// URL is the pairing as ParsePairing reads it.
func (p Pairing) URL() string {
	return fmt.Sprintf("%s#%s/%s/%s", p.Address.URL(), p.Name, strings.Join(p.Agents, ","), p.Secret())
}

// Secret is the key as the URL has it.
func (p Pairing) Secret() string { return base64.RawURLEncoding.EncodeToString(p.Key[:]) }

// guest may hear offers for the node's agents and the slices that are sent to it, and speak only for its own attempts.
func (p Pairing) guest() hub.Guest {
	g := hub.Guest{Name: p.Name}
	for _, agent := range p.Agents {
		g.Subscribe = append(g.Subscribe, subject(agent, offers), subject(agent, offers, p.Name), subject(agent, roll), subject(agent, slice, p.Name, "*", "*"))
		g.Publish = append(g.Publish, subject(agent, here, p.Name), subject(agent, say, p.Name, "*", "*"))
	}
	return g
}

// Kept is the pairing with which a home last ran as a node.
func Kept(dir home.Home) secrets.File[*Pairing] {
	return secrets.File[*Pairing]{Store: secrets.Open(dir), Name: "node"}
}
