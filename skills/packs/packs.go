// Package packs installs packages: git repositories of skills, of commands, or of both.
package packs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/skills/internal/registry"
	"orkas/skills/internal/repo"
	"orkas/skills/skillfile"
)

// Consent is the user's answer on installing a package's dependencies. It is empty until they have given one.
type Consent string

// The answers.
const (
	Allowed  Consent = "allowed"
	Declined Consent = "declined"
)

// Answer is the Consent for a yes or a no.
func Answer(yes bool) Consent {
	if yes {
		return Allowed
	}
	return Declined
}

// Package is an entry of the registry.
type Package struct {
	registry.Place
	repo.Source
	Commit  string `json:"commit"`
	Enabled bool   `json:"enabled"`
	// Skills are the paths of its SKILL.md files in the clone, and Commands the names of its shims.
	Skills   []string `json:"skills,omitempty"`
	Commands []string `json:"commands,omitempty"`
	// Installers are what would install its dependencies, or did if Dependencies is Allowed.
	Installers   []Step  `json:"installers,omitempty"`
	Dependencies Consent `json:"dependencies,omitempty"`
	// Notes say what was left out of it, and why.
	Notes []string `json:"notes,omitempty"`
}

// Store is a home's packages, as one terminal sees them.
type Store struct {
	Home    home.Home
	Environ config.Environ
	// Ask, if set, is called for a package whose dependencies the user has not answered for. It may return "".
	Ask func(Package) Consent
}

func (s Store) registry() registry.Registry[Package] {
	return registry.Registry[Package]{Dir: s.Home.Packages(), Kind: "package", Lister: "orkas pkg list"}
}

// List returns the packages, oldest first.
func (s Store) List() ([]Package, error) {
	all, err := s.registry().List()
	for i := range all {
		all[i].Source = all[i].Shown()
	}
	return all, err
}

// Layout returns where a package's files are.
func (s Store) Layout(p Package) Layout {
	dir := filepath.Join(s.Home.Packages(), p.Folder)
	return Layout{Dir: dir, Clone: filepath.Join(dir, p.Name), Shims: filepath.Join(dir, ".bin"), Venv: filepath.Join(dir, ".venv")}
}

// Layout is one version of a package on disk. Dir holds the rest.
type Layout struct{ Dir, Clone, Shims, Venv string }

// Request is a package to add. A relative URL starts at From, and Name defaults to the repository's.
type Request struct{ URL, Ref, Name, From string }

// Add installs a package.
func (s Store) Add(ctx context.Context, request Request) (Package, error) {
	source, err := repo.Locate(request.URL, request.Ref, request.From, s.Environ)
	name := cmp.Or(skillfile.Normalise(request.Name), source.BaseName())
	if err != nil {
		return Package{}, err
	} else if name == "" {
		return Package{}, errors.New("the URL gives the package no name: choose one with --name")
	}
	p := Package{Place: registry.Place{Name: name}, Source: source, Enabled: true}
	err = s.registry().Change(ctx, name, func(old *Package, all []Package) (*Package, error) {
		if old != nil {
			return nil, fmt.Errorf("there is a package named %s already: `orkas pkg update %[1]s` updates it, and --name gives another a name of its own", name)
		}
		return &p, s.install(ctx, &p, source, false, all)
	})
	return p, err
}

// Update moves a package to its source's latest commit, and reports whether that is another.
func (s Store) Update(ctx context.Context, name string) (p Package, moved bool, err error) {
	p, err = s.change(ctx, name, func(p *Package, all []Package) error {
		was := p.Commit
		err := s.install(ctx, p, p.Source, true, all)
		moved = p.Commit != was
		return err
	})
	return p, moved, err
}

// SetDependencies records the user's answer, and makes the package's present commit agree with it.
func (s Store) SetDependencies(ctx context.Context, name string, consent Consent) (Package, error) {
	return s.change(ctx, name, func(p *Package, all []Package) error {
		if p.Dependencies = consent; len(p.Installers) == 0 {
			return fmt.Errorf("%s has no dependencies to install", p.Name)
		}
		return s.install(ctx, p, repo.Source{URL: s.Layout(*p).Clone}, false, all)
	})
}

// SetEnabled switches a package's skills and commands on or off, from the next turn.
func (s Store) SetEnabled(ctx context.Context, name string, enabled bool) error {
	_, err := s.change(ctx, name, func(p *Package, _ []Package) error {
		p.Enabled = enabled
		return nil
	})
	return err
}

// Remove deletes a package.
func (s Store) Remove(ctx context.Context, name string) error {
	return s.registry().Remove(ctx, skillfile.Normalise(name))
}

func (s Store) change(ctx context.Context, name string, change func(p *Package, all []Package) error) (p Package, err error) {
	err = s.registry().Change(ctx, skillfile.Normalise(name), func(old *Package, all []Package) (*Package, error) {
		if old == nil {
			return nil, s.registry().Missing(name)
		}
		p = *old
		return &p, change(&p, all)
	})
	p.Source = p.Shown()
	return p, err
}

// install fills a fresh folder from source, and makes p describe it.
func (s Store) install(ctx context.Context, p *Package, source repo.Source, onlyIfNew bool, all []Package) (err error) {
	before := p.Place
	if p.Place, _, err = s.registry().Fresh(before); err != nil {
		return err
	}
	layout := s.Layout(*p)
	clone, err := repo.Fetch(ctx, source, layout.Clone, s.Environ)
	switch {
	case err != nil:
		return err
	case onlyIfNew && clone.Commit == p.Commit:
		p.Place = before
		return nil
	case len(clone.Links) > 0:
		return fmt.Errorf("%s is refused, because %q in it is a symbolic link, which could lead anywhere: ask its author for a version without links", p.Name, clone.Links[0])
	}
	if err := clone.Checkout(ctx); err != nil {
		return err
	}
	found, err := detect(layout)
	if err != nil {
		return fmt.Errorf("%s is refused: %w", p.Name, err)
	}
	p.Commit, p.Skills, p.Installers, p.Notes = clone.Commit, found.skills, found.installers, found.notes
	if len(clone.Submodules) > 0 {
		p.Notes = append(p.Notes, "submodules are not fetched: "+strings.Join(clone.Submodules, ", "))
	}
	if len(p.Installers) > 0 && p.Dependencies == "" && s.Ask != nil {
		p.Dependencies = s.Ask(*p)
	}
	if p.Dependencies == Allowed {
		err = s.runInstallers(ctx, p.Installers, layout)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return fmt.Errorf("the dependencies of %s could not be installed, so nothing was changed: %w", p.Name, err)
	}
	return s.writeShims(p, layout, found.commands, all)
}
