package market

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"orkas/internal/bundle"
	"orkas/skills/internal/registry"
	"orkas/skills/internal/repo"
	"orkas/skills/skillfile"
)

// Installed is a copy of an item, which stays as it is until it is installed again.
type Installed struct {
	registry.Place
	Marketplace string `json:"marketplace"`
	Commit      string `json:"commit"`
	// Root is the item's folder in the copy. Skills and Agents are files in the copy too.
	Root   string   `json:"root"`
	Skills []string `json:"skills,omitempty"`
	Agents []string `json:"agents,omitempty"`
	// Notes say what was left out of it, and why.
	Notes []string `json:"notes,omitempty"`
}

func (s Store) installs() registry.Registry[Installed] {
	return registry.Registry[Installed]{Dir: filepath.Join(s.Home.Marketplaces(), "installed"), Kind: "installed item", Lister: "orkas market installed"}
}

// Installed returns what has been installed, oldest first.
func (s Store) Installed() ([]Installed, error) { return s.installs().List() }

// Dir is the folder of a copy.
func (s Store) Dir(i Installed) string { return filepath.Join(s.installs().Dir, i.Folder) }

// Uninstall deletes a copy.
func (s Store) Uninstall(ctx context.Context, name string) error {
	name, _, _ = strings.Cut(name, "@")
	return s.installs().Remove(ctx, skillfile.Normalise(name))
}

// Install copies the item NAME or NAME@MARKETPLACE, in place of an earlier copy of it.
func (s Store) Install(ctx context.Context, wanted string) (installed Installed, err error) {
	from, item, err := s.find(wanted)
	if err != nil {
		return installed, err
	} else if item.Unavailable != "" {
		return installed, fmt.Errorf("%s cannot be installed: %s", item.Name, item.Unavailable)
	}
	installed = Installed{Place: registry.Place{Name: item.Name}, Marketplace: from.Name, Commit: from.Commit}
	err = s.installs().Change(ctx, item.Name, func(old *Installed, _ []Installed) (_ *Installed, err error) {
		if old != nil && old.Marketplace != from.Name {
			return nil, fmt.Errorf("one of that name is installed from %s: uninstall that first", old.Marketplace)
		} else if old != nil {
			installed.Place = old.Place
		}
		clone := s.clone(from)
		if item.Elsewhere != nil {
			if _, clone, err = s.installs().Fresh(installed.Place); err != nil { // the registry never names it, so it is swept
				return nil, err
			} else if clone, installed.Commit, err = s.fetch(ctx, *item.Elsewhere, filepath.Join(clone, item.Name)); err != nil {
				return nil, err
			}
		}
		return &installed, s.copy(&installed, item, clone)
	})
	if err != nil {
		err = fmt.Errorf("%s was not installed: %w", item.Name, err)
	}
	return installed, err
}

func (s Store) copy(installed *Installed, item Item, clone string) error {
	clone, err := filepath.EvalSymlinks(clone)
	if err != nil {
		return err
	}
	held, err := item.contents(clone)
	if err != nil {
		return err
	}
	files, err := bundle.List(clone, held.roots...)
	if err != nil {
		return err
	}
	var dir string
	if installed.Place, dir, err = s.installs().Fresh(installed.Place); err != nil {
		return err
	}
	// The copy has the clone's name, which is the default name of a skill at its top.
	top := filepath.Base(clone)
	under := func(files []string) (all []string) {
		for _, file := range files {
			all = append(all, path.Join(top, file))
		}
		return all
	}
	installed.Root, installed.Skills, installed.Agents, installed.Notes = path.Join(top, item.Root), under(held.skills), under(held.agents), held.notes
	_, err = files.Read(filepath.Join(dir, top))
	return err
}

// contents is what an item holds. Its paths are relative to the clone.
type contents struct {
	skills, agents []string
	// roots hold all that is to be copied.
	roots        []string
	names, notes []string
}

func (item Item) contents(clone string) (held contents, err error) {
	root, listed := filepath.Join(clone, item.Root), item.Listed
	if !item.Only {
		manifest, _, err := repo.ReadManifest[parts](filepath.Join(root, ".claude-plugin", "plugin.json"))
		if err != nil {
			return held, err
		}
		listed = parts{slices.Concat(listed.Skills, manifest.Skills, paths{"skills"}), slices.Concat(listed.Agents, manifest.Agents, paths{"agents"})}
		if _, err := os.Stat(filepath.Join(root, skillfile.Name)); err == nil {
			listed.Skills = append(listed.Skills, ".")
		}
		for _, part := range []string{"commands", "hooks", ".mcp.json"} {
			if _, err := os.Stat(filepath.Join(root, part)); err == nil {
				held.notes = append(held.notes, "its "+part+" is not used: only skills and agents are")
			}
		}
	}
	if slices.ContainsFunc(slices.Concat(listed.Skills, listed.Agents), func(name string) bool { return !filepath.IsLocal(name) }) {
		return held, errors.New("it lists a path outside its own folder")
	}
	for _, name := range listed.Skills {
		held.addSkills(clone, filepath.Join(root, name), item.Kind == "skill")
	}
	for _, name := range listed.Agents {
		for _, agent := range findAgents(filepath.Join(root, name), func(string) bool { return true }) {
			held.add(&held.agents, agent.Name, relative(clone, agent.Path), relative(clone, agent.Path))
		}
	}
	if len(held.names) == 0 {
		return held, errors.New("it holds no skill or agent that can be read")
	} else if !item.Only {
		held.roots = append(held.roots, item.Root)
	}
	held.roots = outermost(held.roots)
	return held, nil
}

func (c *contents) addSkills(clone, dir string, alone bool) {
	if strings.EqualFold(filepath.Base(dir), skillfile.Name) {
		dir = filepath.Dir(dir)
	}
	found, skipped := skillfile.Scan(dir, true)
	if alone {
		found, skipped = found[:min(1, len(found))], nil
	}
	for _, skill := range found {
		c.add(&c.skills, skill.Name, relative(clone, skill.Path), relative(clone, skill.Dir()))
	}
	for _, skip := range skipped {
		c.notes = append(c.notes, relative(clone, skip.Path)+" is skipped: "+skip.Reason)
	}
}

func (c *contents) add(files *[]string, name, file, root string) {
	if !slices.Contains(*files, file) {
		*files, c.names, c.roots = append(*files, file), append(c.names, name), append(c.roots, root)
	}
}

func outermost(roots []string) (kept []string) {
	if slices.Contains(roots, ".") {
		return []string{"."}
	}
	slices.Sort(roots)
	taken := map[string]bool{}
	for _, root := range roots {
		outer := root
		for !taken[outer] && outer != "." {
			outer = path.Dir(outer)
		}
		if !taken[outer] {
			kept, taken[root] = append(kept, root), true
		}
	}
	return kept
}
