// Package skills gathers Agent Skills from their tiers, decides which agent sees which, and gives agents the tools to use them.
package skills

import (
	"os"
	"path/filepath"
	"strings"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/trust"
	"orkas/skills/market"
	"orkas/skills/packs"
	"orkas/skills/skillfile"
)

// Tier is where a skill comes from.
type Tier string

// The tiers, in order of priority. A private skill is one agent's alone, so it shadows others only for that agent.
const (
	Custom      Tier = "custom"
	Workspace   Tier = "workspace"
	Private     Tier = "private"
	Marketplace Tier = "marketplace"
	Package     Tier = "package"
	Global      Tier = "global"
)

// Skill is a skill in its tier.
type Skill struct {
	skillfile.Found
	Tier Tier `json:"tier"`
	// From names the package, the marketplace's item, or the agent whose private skill it is.
	From string `json:"from,omitempty"`

	// environment is zero unless it shares that of a package or a plugin.
	environment packs.Environment
}

// Trusted is a skill that the user wrote, approved or chose. Only Load makes one, and only from the tiers
// above Package. It is all that an agent other than the commander can be given.
type Trusted struct{ skill *Skill }

// Untrusted is a package's or a global skill. It does not convert to Trusted.
type Untrusted struct{ foreign *Skill }

// Skipped is what a tier holds that did not load.
type Skipped struct {
	skillfile.Skipped
	Tier Tier `json:"tier"`
}

// Sources say where to look.
type Sources struct {
	Home     home.Home
	Config   *config.Config
	UserHome string
	// Workspace may be empty.
	Workspace string
}

// Catalogue is the skills of one turn.
type Catalogue struct {
	Skipped  []Skipped
	Warnings []error
	// Folders are those that commands must be able to read, and Shims those for the end of their PATH.
	Folders, Shims []string

	Sources
	// trusted and untrusted are in order of priority, and include those that are shadowed.
	trusted   []Trusted
	untrusted []Untrusted
	commands  []string
	agents    []agentFile
	seen      map[string]bool
}

// Load reads every tier's front matter. What is wrong with one part is among the Warnings, and costs no other.
func Load(sources Sources) *Catalogue {
	c := &Catalogue{Sources: sources, seen: map[string]bool{}}
	c.scan(Custom, "", c.Home.Skills())
	c.loadWorkspace()
	if c.Config.Evolution.Enabled {
		owners, _ := os.ReadDir(c.Home.Evolution())
		for _, owner := range owners {
			c.scan(Private, owner.Name(), filepath.Join(c.Home.Evolution(), owner.Name(), "skills"))
		}
	}
	c.loadMarketplaces()
	c.loadPackages()
	if c.Config.Skills.UseGlobal() && filepath.IsAbs(c.UserHome) {
		for _, program := range []string{".agents", ".claude", ".codex"} {
			c.scan(Global, "", filepath.Join(c.UserHome, program, "skills"))
		}
	}
	return c
}

func (c *Catalogue) warn(err error) {
	if err != nil {
		c.Warnings = append(c.Warnings, err)
	}
}

func (c *Catalogue) loadWorkspace() {
	if c.Workspace == "" {
		return
	}
	dir, warning := trust.Workspace{Home: c.Home, Path: c.Workspace}.Folder()
	if c.warn(warning); dir == "" {
		return
	}
	for _, folder := range trust.SkillFolders {
		c.scan(Workspace, "", filepath.Join(dir, folder))
	}
	for _, folder := range trust.AgentFolders {
		c.findAgents(filepath.Join(dir, folder), filepath.Join(c.Workspace, folder))
	}
}

func (c *Catalogue) loadMarketplaces() {
	store := market.Store{Home: c.Home}
	installed, err := store.Installed()
	c.warn(err)
	for _, item := range installed {
		dir := store.Dir(item)
		c.read(Skill{Tier: Marketplace, From: item.Name + "@" + item.Marketplace, environment: packs.Environment{Root: filepath.Join(dir, item.Root)}}, dir, item.Skills)
		for _, file := range item.Agents {
			c.agents = append(c.agents, agentFile{filepath.Join(dir, file), filepath.Join(dir, file)})
		}
	}
	if len(installed) > 0 {
		c.Folders = append(c.Folders, filepath.Dir(store.Dir(installed[0])))
	}
}

func (c *Catalogue) loadPackages() {
	store := packs.Store{Home: c.Home}
	all, err := store.List()
	c.warn(err)
	for _, p := range all {
		if layout := store.Layout(p); p.Enabled {
			c.read(Skill{Tier: Package, From: p.Name, environment: packs.Environment{Root: layout.Clone, Venv: layout.Venv}}, layout.Clone, p.Skills)
			if c.Folders = append(c.Folders, layout.Dir); len(p.Commands) > 0 {
				c.Shims, c.commands = append(c.Shims, layout.Shims), append(c.commands, p.Commands...)
			}
		}
	}
}

func (c *Catalogue) scan(tier Tier, from, root string) {
	found, skipped := skillfile.Scan(root, false)
	for _, skill := range found {
		// Commands can read what lies outside the home, but for what their own /tmp covers.
		if c.add(Skill{Found: skill, Tier: tier, From: from}); skill.Link != "" && strings.HasPrefix(skill.Path, "/tmp/") {
			c.Folders = append(c.Folders, skill.Dir())
		}
	}
	c.skip(tier, skipped)
	if len(found) > 0 && tier != Global {
		c.Folders = append(c.Folders, root)
	}
}

// read adds the skills in some files under dir, each like the model.
func (c *Catalogue) read(model Skill, dir string, files []string) {
	found, skipped := skillfile.Read(dir, files)
	for _, model.Found = range found {
		c.add(model)
	}
	c.skip(model.Tier, skipped)
}

func (c *Catalogue) skip(tier Tier, skipped []skillfile.Skipped) {
	for _, skip := range skipped {
		c.Skipped = append(c.Skipped, Skipped{skip, tier})
	}
}

// add passes over a folder that has been reached by another link.
func (c *Catalogue) add(skill Skill) {
	if c.seen[skill.Path] {
		return
	} else if c.seen[skill.Path] = true; skill.untrusted() {
		c.untrusted = append(c.untrusted, Untrusted{&skill})
	} else {
		c.trusted = append(c.trusted, Trusted{&skill})
	}
}
