package skills

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orkas/internal/bundle"
	"orkas/internal/home"
	"orkas/skills/skillfile"
)

// Add copies a skill into the custom tier, and returns what was left out of it.
// source is a folder, a Markdown file, or the name of a skill in another tier. A relative path starts at from.
func (c *Catalogue) Add(source, from string) (name string, leftOut []string, err error) {
	path := source
	if strings.HasPrefix(path, "~/") {
		path = filepath.Join(c.UserHome, path[1:])
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(from, path)
	}
	skill, copied, err := skillAt(path)
	if other := cmp.Or(c.at(source), named(c.all(), source)); other != nil && (other.Path == source || errors.Is(err, os.ErrNotExist)) {
		skill, copied, err = other.Found, ".", nil
	} else if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("%s is neither a folder with a %s nor the name of a skill; `orkas pkg add` takes a git repository", source, skillfile.Name)
	}
	if err != nil {
		return "", nil, err
	}
	files, err := bundle.List(skill.Dir(), copied)
	if err != nil {
		return "", nil, err
	}
	return skill.Name, files.LeftOut, place(c.Home, skill.Name, func(dir string) error {
		if _, err := files.Read(dir); err != nil {
			return err
		}
		return os.Rename(filepath.Join(dir, filepath.Base(skill.Path)), filepath.Join(dir, skillfile.Name))
	})
}

// skillAt returns too what to copy of the skill's folder: a file that is named alone comes without its neighbours.
func skillAt(path string) (skill skillfile.Found, copied string, err error) {
	info, err := os.Stat(path)
	if copied = filepath.Base(path); err == nil && info.IsDir() {
		path, copied = filepath.Join(path, skillfile.Name), "."
		_, err = os.Stat(path)
	}
	if err != nil {
		return skill, "", err
	}
	found, skipped := skillfile.Read(filepath.Dir(path), []string{filepath.Base(path)})
	if len(skipped) > 0 {
		return skill, "", fmt.Errorf("%s: %s", path, skipped[0].Reason)
	}
	return found[0], copied, nil
}

// vacant refuses a name that a custom skill or its folder has.
func vacant(dir home.Home, name string) error {
	found, _ := skillfile.Scan(dir.Skills(), false)
	_, absent := os.Lstat(filepath.Join(dir.Skills(), name))
	if absent == nil || slices.ContainsFunc(found, func(skill skillfile.Found) bool { return skill.Name == name }) {
		return fmt.Errorf("there is a custom skill named %s already: choose another name, or remove that one first", name)
	}
	return nil
}

// place makes a custom skill, whole or not at all, of what fill writes into a folder.
func place(dir home.Home, name string, fill func(folder string) error) error {
	if err := cmp.Or(vacant(dir, name), os.MkdirAll(dir.Skills(), 0o700)); err != nil {
		return err
	}
	folder, err := os.MkdirTemp(dir.Skills(), ".new")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := fill(folder); err != nil {
		return err
	}
	return os.Rename(folder, filepath.Join(dir.Skills(), name))
}

// Remove deletes a custom skill's folder, or only the link to it.
func (c *Catalogue) Remove(name string) error {
	skill, err := c.Find(name)
	if err != nil {
		return err
	} else if skill.Tier != Custom {
		return fmt.Errorf("%s is a %s skill, not a custom one: %s", skill.Name, skill.Tier, map[Tier]string{
			Workspace:   "delete it from the workspace, or run `orkas trust --remove`",
			Private:     "delete " + skill.Dir(),
			Marketplace: "run `orkas market uninstall " + skill.From + "`",
			Package:     "run `orkas pkg disable " + skill.From + "`",
			Global:      "delete " + skill.Dir() + ", or run `orkas skill global off`",
		}[skill.Tier])
	} else if skill.Link == "" {
		return os.RemoveAll(skill.Dir())
	} else if _, err := os.Readlink(skill.Link); err != nil {
		return fmt.Errorf("%s lies in a folder that is only linked in, with others perhaps: delete %s, or the link above %s", skill.Name, skill.Dir(), skill.Link)
	}
	return os.Remove(skill.Link)
}
