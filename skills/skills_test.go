//go:build unix

package skills

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/trust"
	"orkas/skills/market"
	"orkas/skills/packs"
)

type world struct {
	testing.TB
	root string
	Sources
}

func newWorld(t testing.TB) *world {
	root := t.TempDir()
	w := &world{t, root, Sources{Home: home.Home(root + "/home"), Config: &config.Config{}, UserHome: root + "/user", Workspace: root + "/project"}}
	w.Config.Evolution.Enabled = true
	w.check(os.Mkdir(w.Workspace, 0o700))
	return w
}

func (w *world) check(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(path, text string) {
	path = filepath.Join(w.root, path)
	w.check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.check(os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) environ() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.UserHome}
}

// commit makes a repository of a folder, and returns its path.
func (w *world) commit(dir string) string {
	git := exec.Command("sh", "-c", "git init -q && git add -A && git -c user.name=a -c user.email=a@localhost commit -qm change")
	git.Dir, git.Env = filepath.Join(w.root, dir), w.environ()
	if output, err := git.CombinedOutput(); err != nil {
		w.Fatalf("%v: %s", err, output)
	}
	return git.Dir
}

func (w *world) trust() {
	workspace := trust.Workspace{Home: w.Home, Path: w.Workspace}
	review, err := workspace.Review()
	w.check(err)
	w.check(workspace.Trust(review.Digest))
}

var tiers = []Tier{Custom, Workspace, Private, Marketplace, Package, Global}

// Skill sN is in just the tiers whose bits are set in N, so that every way to shadow is there.
func TestTiersShadowingAndVisibility(t *testing.T) {
	w := newWorld(t)
	folders := []string{"home/skills", "project/.claude/skills", "home/evolution/owner/skills", "shop/all/skills", "kit", "user/.codex/skills"}
	var names []string
	for set := 1; set < 1<<len(tiers); set++ {
		names = append(names, fmt.Sprint("s", set))
		for i, folder := range folders {
			if set&(1<<i) != 0 {
				w.write(fmt.Sprintf("%s/s%d/SKILL.md", folder, set), string(tiers[i]))
			}
		}
	}
	w.write("shop/.claude-plugin/marketplace.json", `{"plugins": [{"name": "all", "source": "./all"}]}`)
	w.trust()
	markets := market.Store{Home: w.Home, Environ: w.environ()}
	_, err := markets.Add(t.Context(), market.Request{URL: w.commit("shop")})
	w.check(err)
	_, err = markets.Install(t.Context(), "all")
	w.check(err)
	_, err = packs.Store{Home: w.Home, Environ: w.environ()}.Add(t.Context(), packs.Request{URL: w.commit("kit")})
	w.check(err)

	shared, off := []Tier{Custom, Workspace, Marketplace}, false
	for name, c := range map[string]struct {
		agent  config.Agent
		global *bool
		sees   []Tier
	}{
		"commander":             {config.Agent{Name: events.Commander}, nil, append(slices.Clone(shared), Package, Global)},
		"commander, global off": {config.Agent{Name: events.Commander}, &off, append(slices.Clone(shared), Package)},
		"worker":                {config.Agent{Name: "coder"}, nil, shared},
		"anonymous":             {config.Agent{Name: events.Anonymous}, nil, shared},
		"lists them all":        {config.Agent{Name: "coder", Tools: []string{}, Skills: names}, nil, shared},
		"lists none":            {config.Agent{Name: "coder", Skills: config.AgentSkills{}}, nil, nil},
		"lacks the tool":        {config.Agent{Name: "coder", Tools: []string{"bash"}}, nil, nil},
		"is denied the tool":    {config.Agent{Name: "owner", Skills: names, Denied: []string{"skill"}}, nil, nil},
		"owner":                 {config.Agent{Name: "owner"}, nil, []Tier{Custom, Workspace, Private, Marketplace}},
		"owner, lists none":     {config.Agent{Name: "owner", Skills: config.AgentSkills{}}, nil, []Tier{Private}},
	} {
		w.Config.Skills.Global = c.global
		got, want := map[string]string{}, map[string]string{}
		for _, skill := range Load(w.Sources).Shelf(&c.agent).skills {
			got[skill.Name] += skill.Description
		}
		for i, skill := range names {
			if at := slices.IndexFunc(c.sees, func(tier Tier) bool { return (i+1)&(1<<slices.Index(tiers, tier)) != 0 }); at >= 0 {
				want[skill] = string(c.sees[at])
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s sees %v, want %v", name, got, want)
		}
	}

	w.Config.Skills.Global = nil
	var notes []string
	for _, row := range Load(w.Sources).Rows("") {
		if row.Name == "s50" {
			notes = append(notes, string(row.Tier)+": "+row.Note())
		}
	}
	if want := []string{"workspace: shadows package, shadows global", "package: shadowed by workspace", "global: shadowed by workspace"}; !slices.Equal(notes, want) {
		t.Errorf("s50 is listed as %q", notes)
	}
	if reflect.TypeFor[Untrusted]().ConvertibleTo(reflect.TypeFor[Trusted]()) {
		t.Error("an untrusted skill converts to a trusted one")
	}
}

func (w *world) many(folder string) {
	for i := range 500 {
		w.write(fmt.Sprintf("%s/skill-%d/SKILL.md", folder, i), fmt.Sprintf("---\nname: skill-%d\ndescription: >-\n  Handles topic%[1]d: %s\nlicense: MIT\n---\n%s",
			i, strings.Repeat("a long description ", 15), strings.Repeat("A line of the body.\n", 400)))
	}
}

func TestPastTheBudgetThereIsSearch(t *testing.T) {
	w := newWorld(t)
	w.many("home/skills")
	w.write("home/skills/aa-manual/SKILL.md", "---\ndescription: d\ndisable-model-invocation: true\n---")
	c := Load(w.Sources)
	shelf := c.Shelf(&config.Agent{Name: events.Commander})
	if note := shelf.Notes()[0]; len(note) > budgetBytes+200 || !strings.Contains(note, "more are not shown") || strings.Contains(note, "topic499") {
		t.Errorf("the prompt has %d bytes: %s", len(note), note)
	}
	if found := shelf.search("a description of Topic499", 0); !strings.HasPrefix(found, "Skills:\n- skill-499:") {
		t.Errorf("the search found %.100s", found)
	}
	listed := 0
	for page := "offset="; strings.Contains(page, "offset="); listed += strings.Count(page, "\n- ") {
		page = shelf.search("", listed+1)
	}
	if listed != 500 {
		t.Errorf("the pages list %d skills", listed)
	}
	if c.Shelf(&config.Agent{Name: "a", Skills: config.AgentSkills{"AA Manual"}}).Empty() {
		t.Error("an agent that lists a manual skill does not get it")
	}
}

// BenchmarkLoad times what 500 skills add to a turn's start. Nothing is cached, so a new host pays the same.
func BenchmarkLoad(b *testing.B) {
	for name, folder := range map[string]string{"custom": "home/skills", "global": "user/.claude/skills", "workspace": "project/.agents/skills"} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b)
			if w.many(folder); name == "workspace" {
				w.trust()
			}
			for b.Loop() {
				if len(Load(w.Sources).Shelf(&config.Agent{Name: events.Commander}).Notes()) == 0 {
					b.Fatal("nothing was loaded")
				}
			}
		})
	}
}
