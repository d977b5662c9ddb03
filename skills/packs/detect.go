package packs

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orkas/skills/internal/repo"
	"orkas/skills/skillfile"
)

// shape is what a clone turns out to hold.
type shape struct {
	Layout
	skills, notes []string
	// commands has the file that each runs, which the installers may have yet to make.
	commands   map[string]string
	installers []Step
}

func detect(layout Layout) (*shape, error) {
	s := &shape{Layout: layout, commands: map[string]string{}}
	top, err := filepath.EvalSymlinks(layout.Clone)
	if err != nil {
		return nil, err
	}
	relative := func(path string) string {
		return filepath.ToSlash(strings.TrimPrefix(path, top+string(filepath.Separator)))
	}
	found, skipped := skillfile.Scan(top, true)
	folders := []string{"."}
	for _, skill := range found {
		s.skills = append(s.skills, relative(skill.Path))
		if dir := filepath.Dir(relative(skill.Path)); dir != "." {
			folders = append(folders, dir)
		}
	}
	for _, skip := range skipped {
		s.notes = append(s.notes, relative(skip.Path)+" is skipped: "+skip.Reason)
	}
	s.findExecutables()
	for _, dir := range folders {
		err = errors.Join(err, s.readNode(dir))
	}
	if err = errors.Join(err, s.readPython(folders)); err == nil && len(s.skills)+len(s.commands) == 0 {
		err = errors.New(strings.Join(append(s.notes, "it has no skill (a SKILL.md) and no command (in bin/, package.json or pyproject.toml)"), "; "))
	}
	return s, err
}

// findExecutables takes the programs in bin/, and one at the top that has the package's name.
func (s *shape) findExecutables() {
	for _, dir := range []string{s.Clone, filepath.Join(s.Clone, "bin")} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			name, path := entry.Name(), filepath.Join(dir, entry.Name())
			if interpreter(name) != "" {
				name = strings.TrimSuffix(name, filepath.Ext(name))
			}
			if wanted := dir != s.Clone || skillfile.Normalise(name) == filepath.Base(s.Clone); wanted && isProgram(path) {
				s.commands[name] = path
			}
		}
	}
}

func (s *shape) has(path ...string) bool {
	_, err := os.Stat(filepath.Join(append([]string{s.Clone}, path...)...))
	return err == nil
}

func (s *shape) readNode(dir string) error {
	manifest, found, err := repo.ReadManifest[struct {
		Name                  string
		Bin                   json.RawMessage
		Dependencies, Scripts map[string]json.RawMessage
	}](filepath.Join(s.Clone, dir, "package.json"))
	if !found || err != nil {
		return err
	}
	var bins map[string]string
	if one := ""; json.Unmarshal(manifest.Bin, &one) == nil && one != "" {
		bins = map[string]string{manifest.Name[strings.LastIndexByte(manifest.Name, '/')+1:]: one}
	} else {
		_ = json.Unmarshal(manifest.Bin, &bins) // it may have none
	}
	unbuilt := false
	for name, path := range bins {
		if filepath.IsLocal(path) {
			s.commands[name], unbuilt = filepath.Join(s.Clone, dir, path), unbuilt || !s.has(dir, path)
		}
	}
	install := []string{"npm", "install", "--no-package-lock", "--no-audit", "--no-fund"}
	if s.has(dir, "package-lock.json") || s.has(dir, "npm-shrinkwrap.json") {
		install = []string{"npm", "ci", "--no-audit", "--no-fund"}
	}
	if len(manifest.Dependencies) > 0 || unbuilt {
		s.installers = append(s.installers, Step{dir, install})
	}
	if unbuilt && manifest.Scripts["build"] != nil {
		s.installers = append(s.installers, Step{dir, []string{"npm", "run", "build"}})
	}
	return nil
}

// readPython plans one virtual environment for all that the package's folders require.
func (s *shape) readPython(folders []string) error {
	manifest, _, err := repo.ReadManifest[struct {
		Project *struct{ Scripts map[string]string }
		Tool    struct {
			Poetry *struct{ Scripts map[string]any }
		}
	}](filepath.Join(s.Clone, "pyproject.toml"))
	if err != nil {
		return err
	}
	var wanted, scripts []string
	for _, dir := range folders {
		if s.has(dir, "requirements.txt") {
			wanted = append(wanted, "-r", "./"+filepath.ToSlash(filepath.Join(dir, "requirements.txt")))
		}
	}
	if manifest.Project != nil {
		scripts = slices.Collect(maps.Keys(manifest.Project.Scripts))
	}
	if manifest.Tool.Poetry != nil {
		scripts = slices.AppendSeq(scripts, maps.Keys(manifest.Tool.Poetry.Scripts))
	}
	for _, name := range scripts {
		s.commands[name] = filepath.Join(s.Venv, venvPrograms(), name+venvSuffix())
	}
	if manifest.Project != nil || manifest.Tool.Poetry != nil || s.has("setup.py") {
		wanted = append(wanted, ".")
	}
	if len(wanted) > 0 {
		python := "../.venv/" + venvPrograms() + "/python"
		s.installers = append(s.installers,
			Step{".", []string{systemPython(), "-I", "-m", "venv", "../.venv"}},
			Step{".", append([]string{python, "-I", "-m", "pip", "install", "--no-input", "--disable-pip-version-check"}, wanted...)})
	}
	return nil
}
