package market

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"orkas/internal/config"
	"orkas/skills/internal/repo"
	"orkas/skills/skillfile"
)

const (
	indexFile  = ".claude-plugin/marketplace.json"
	maxPlugins = 50_000
)

// Item is something that can be installed: a skill, an agent, or one of Claude Code's plugins, which holds some of each.
type Item struct {
	Name        string `json:"name"`
	Kind        string `json:"kind"`
	Description string `json:"description"`
	// Keywords are for the search, and include the names of what a plugin holds.
	Keywords []string `json:"keywords,omitempty"`
	// Unavailable says why it cannot be installed.
	Unavailable string `json:"unavailable,omitempty"`

	// Elsewhere is set if it lies in another repository. Root is its folder in its repository.
	Elsewhere *repo.Source `json:"elsewhere,omitempty"`
	Root      string       `json:"root"`
	// Listed are the paths under Root that the index names. With Only set, it has no others.
	Listed parts `json:"listed,omitzero"`
	Only   bool  `json:"only,omitempty"`
}

type parts struct {
	Skills paths `json:"skills,omitempty"`
	Agents paths `json:"agents,omitempty"`
}

// paths is written as one string or as a list.
type paths []string

func (p *paths) UnmarshalJSON(text []byte) error {
	if one := ""; json.Unmarshal(text, &one) == nil && one != "" {
		*p = paths{one}
		return nil
	}
	return json.Unmarshal(text, (*[]string)(p))
}

// readIndex lists a clone's items: those of Claude Code's index, or without one, each skill and agent in it.
func readIndex(clone string) (name string, items []Item, err error) {
	// This counts them without keeping any.
	if counted, _, _ := repo.ReadManifest[struct{ Plugins []struct{} }](filepath.Join(clone, indexFile)); len(counted.Plugins) > maxPlugins {
		return "", nil, fmt.Errorf("its index has more than %d plugins: ask its author to split it", maxPlugins)
	}
	index, found, err := repo.ReadManifest[struct {
		Name     string
		Metadata struct{ PluginRoot string }
		Plugins  []json.RawMessage
	}](filepath.Join(clone, indexFile))
	if err != nil {
		return "", nil, err
	} else if !found {
		items = findItems(clone)
	}
	for _, text := range index.Plugins {
		items = append(items, readPlugin(clone, index.Metadata.PluginRoot, text))
	}
	taken := map[string]bool{"": true}
	items = slices.DeleteFunc(items, func(item Item) (drop bool) {
		drop, taken[item.Name] = taken[item.Name], true
		return drop
	})
	if len(items) == 0 {
		err = fmt.Errorf("it has no skill (a SKILL.md), no agent (in a folder named agents) and no plugin (in %s)", indexFile)
	}
	return skillfile.Normalise(index.Name), items, err
}

func findItems(clone string) (items []Item) {
	skills, _ := skillfile.Scan(clone, true)
	for _, skill := range skills {
		items = append(items, Item{
			Name: skill.Name, Kind: "skill", Description: skill.Description,
			Root: relative(clone, skill.Dir()), Listed: parts{Skills: paths{"."}}, Only: true,
		})
	}
	for _, agent := range findAgents(clone, func(file string) bool { return slices.Contains(strings.Split(path.Dir(file), "/"), "agents") }) {
		item := Item{
			Name: skillfile.Normalise(agent.Name), Kind: "agent", Description: skillfile.OneLine(agent.Description),
			Root: relative(clone, filepath.Dir(agent.Path)), Listed: parts{Agents: paths{filepath.Base(agent.Path)}}, Only: true,
		}
		if slices.ContainsFunc(skills, func(skill skillfile.Found) bool { return skill.Name == item.Name }) {
			item.Name = skillfile.Normalise(item.Name + " agent")
		}
		items = append(items, item)
	}
	return items
}

// findAgents reads the agent files at or under root, and passes over other Markdown.
func findAgents(root string, wanted func(file string) bool) (agents []*config.Agent) {
	_ = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		} else if err == nil && strings.EqualFold(filepath.Ext(file), ".md") && !strings.EqualFold(entry.Name(), skillfile.Name) && wanted(relative(root, file)) {
			if agent, err := config.ReadAgent(file); err == nil {
				agents = append(agents, agent)
			}
		}
		return nil
	})
	return agents
}

func readPlugin(clone, pluginRoot string, text json.RawMessage) Item {
	var entry struct {
		Name, Description, Category string
		Keywords, Tags              paths
		Source                      json.RawMessage
		parts
	}
	err := json.Unmarshal(text, &entry)
	item := Item{
		Name: skillfile.Normalise(entry.Name), Kind: "plugin", Description: skillfile.OneLine(entry.Description),
		Keywords: slices.Concat(entry.Keywords, entry.Tags, strings.Fields(entry.Category)), Listed: entry.parts,
	}
	if err == nil {
		err = item.locate(clone, pluginRoot, entry.Source)
	}
	// Plugins that share a repository's top folder each have just what they list.
	if item.Only = item.Root == "." && len(item.Listed.Skills) > 0; err == nil && item.Elsewhere == nil {
		var held contents
		held, err = item.contents(clone)
		item.Keywords = append(item.Keywords, held.names...)
	}
	if err != nil {
		item.Unavailable = err.Error()
	}
	return item
}

func (item *Item) locate(clone, pluginRoot string, text json.RawMessage) error {
	var source struct{ Source, Repo, URL, Path, Ref, SHA string }
	if json.Unmarshal(text, &source.Path) == nil {
		source.Source = "local"
	} else if json.Unmarshal(text, &source) != nil {
		return errors.New("the index gives it no source")
	}
	switch item.Root = path.Clean(source.Path); source.Source {
	case "local":
		// pluginRoot is for bare names, though some indexes count on it for ./name too.
		if _, err := os.Stat(filepath.Join(clone, item.Root)); err != nil || !strings.HasPrefix(source.Path, ".") {
			item.Root = path.Join(pluginRoot, item.Root)
		}
	case "github", "url", "git", "git-subdir":
		item.Elsewhere = &repo.Source{URL: cmp.Or(source.URL, source.Repo), Ref: cmp.Or(source.SHA, source.Ref)}
		if item.Elsewhere.Local() {
			return errors.New("the index points at a folder of this machine")
		} else if !strings.Contains(item.Elsewhere.URL, ":") {
			item.Elsewhere.URL = "https://github.com/" + item.Elsewhere.URL
		}
	default:
		return fmt.Errorf("it comes from %q, and only git repositories are fetched", source.Source)
	}
	if !filepath.IsLocal(item.Root) {
		return errors.New("the index points outside its repository")
	}
	return nil
}

func relative(root, file string) string {
	file, _ = filepath.Rel(root, file) // both are absolute
	return filepath.ToSlash(file)
}
