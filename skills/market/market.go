// Package market keeps marketplaces, which are git repositories of skills and agents, and what was installed from them.
package market

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/rank"
	"orkas/skills/internal/registry"
	"orkas/skills/internal/repo"
	"orkas/skills/skillfile"
)

// marketplace is an entry of the registry.
type marketplace struct {
	registry.Place
	repo.Source
	Commit string `json:"commit"`
	// Title is its name in its own index, by which its documents speak of it.
	Title string `json:"title,omitempty"`
	Items []Item `json:"items"`
}

// Summary is a marketplace as the user sees it.
type Summary struct {
	Name string `json:"name"`
	repo.Source
	Commit string `json:"commit"`
	Items  int    `json:"items"`
}

func (m marketplace) summary() Summary { return Summary{m.Name, m.Shown(), m.Commit, len(m.Items)} }

// Store is a home's marketplaces, as one terminal sees them.
type Store struct {
	Home    home.Home
	Environ config.Environ
}

func (s Store) registry() registry.Registry[marketplace] {
	return registry.Registry[marketplace]{Dir: filepath.Join(s.Home.Marketplaces(), "clones"), Kind: "marketplace", Lister: "orkas market list"}
}

func (s Store) clone(m marketplace) string { return filepath.Join(s.registry().Dir, m.Folder, m.Name) }

// List returns the marketplaces, oldest first.
func (s Store) List() (all []Summary, err error) {
	markets, err := s.registry().List()
	for _, m := range markets {
		all = append(all, m.summary())
	}
	return all, err
}

// Request is a marketplace to add. A relative URL starts at From, and Name defaults to the repository's.
type Request struct{ URL, Ref, Name, From string }

// Add clones a marketplace. It installs nothing.
func (s Store) Add(ctx context.Context, request Request) (Summary, error) {
	source, err := repo.Locate(request.URL, request.Ref, request.From, s.Environ)
	m := marketplace{Place: registry.Place{Name: cmp.Or(skillfile.Normalise(request.Name), source.BaseName())}, Source: source}
	if err != nil {
		return m.summary(), err
	} else if m.Name == "" {
		return m.summary(), errors.New("the URL gives the marketplace no name: choose one with --name")
	}
	err = s.registry().Change(ctx, m.Name, func(old *marketplace, _ []marketplace) (*marketplace, error) {
		if old != nil {
			return nil, fmt.Errorf("there is a marketplace named %s already: `orkas market update %[1]s` updates it, and --name gives another a name of its own", m.Name)
		}
		return &m, s.refresh(ctx, &m)
	})
	return m.summary(), err
}

// Update fetches a marketplace again. What is installed from it stays as it is.
func (s Store) Update(ctx context.Context, name string) (Summary, error) {
	var m marketplace
	err := s.registry().Change(ctx, skillfile.Normalise(name), func(old *marketplace, _ []marketplace) (*marketplace, error) {
		if old == nil {
			return nil, s.registry().Missing(name)
		}
		m = *old
		return &m, s.refresh(ctx, &m)
	})
	return m.summary(), err
}

// Remove deletes a marketplace's clone. What is installed from it stays.
func (s Store) Remove(ctx context.Context, name string) error {
	return s.registry().Remove(ctx, skillfile.Normalise(name))
}

func (s Store) refresh(ctx context.Context, m *marketplace) (err error) {
	var clone string
	if m.Place, _, err = s.registry().Fresh(m.Place); err != nil {
		return err
	} else if clone, m.Commit, err = s.fetch(ctx, m.Source, s.clone(*m)); err != nil {
		return err
	} else if m.Title, m.Items, err = readIndex(clone); err != nil {
		return fmt.Errorf("%s is no marketplace: %w", m.Shown().URL, err)
	}
	return nil
}

// fetch returns dir without links, and the commit that it now holds.
func (s Store) fetch(ctx context.Context, source repo.Source, dir string) (_, commit string, err error) {
	clone, err := repo.Fetch(ctx, source, dir, s.Environ)
	if err == nil {
		err = clone.Checkout(ctx)
	}
	if err != nil {
		return "", "", err
	}
	dir, err = filepath.EvalSymlinks(dir)
	return dir, clone.Commit, err
}

// Offer is an item as a search shows it.
type Offer struct {
	Name        string `json:"name"`
	Marketplace string `json:"marketplace"`
	Kind        string `json:"kind"`
	Description string `json:"description"`
	Installed   bool   `json:"installed"`
	Unavailable string `json:"unavailable,omitempty"`

	keywords string
}

// Search returns the items that match, best first, and with no words all of them.
func (s Store) Search(words string) ([]Offer, error) {
	markets, err := s.registry().List()
	installed, installedErr := s.Installed()
	offers := []Offer{}
	for _, m := range markets {
		for _, item := range m.Items {
			has := slices.ContainsFunc(installed, func(i Installed) bool { return i.Name == item.Name && i.Marketplace == m.Name })
			offers = append(offers, Offer{item.Name, m.Name, item.Kind, item.Description, has, item.Unavailable, strings.Join(item.Keywords, " ")})
		}
	}
	return rank.Best(offers, words, func(o Offer) (string, string) { return o.Name, o.Description + " " + o.keywords }), errors.Join(err, installedErr)
}

func (s Store) find(wanted string) (from marketplace, item Item, err error) {
	name, where, _ := strings.Cut(wanted, "@")
	name, where = skillfile.Normalise(name), skillfile.Normalise(where)
	markets, err := s.registry().List()
	var choices []string
	for _, m := range markets {
		if i := slices.IndexFunc(m.Items, func(item Item) bool { return item.Name == name }); i >= 0 && (where == "" || where == m.Name || where == m.Title) {
			from, item, choices = m, m.Items[i], append(choices, name+"@"+m.Name)
		}
	}
	if err == nil && len(choices) == 0 {
		err = fmt.Errorf("no marketplace of yours has %q: look for it with `orkas market search`", wanted)
	} else if len(choices) > 1 {
		err = fmt.Errorf("several marketplaces have %s: choose one of %s", name, strings.Join(choices, ", "))
	}
	return from, item, err
}
