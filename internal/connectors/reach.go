package connectors

import (
	"path/filepath"
	"slices"
	"strings"

	"orkas/sandbox"
)

// changeable reports whether the connector is a program that runs in a place where agents may write, or is given one.
// It may load any file there, so a standing permission would let an agent run its own code outside the sandbox.
func (c Connector) changeable(files *sandbox.Policy) bool {
	if c.URL != "" {
		return false
	}
	server, _ := c.resolved() // connecting reports it
	program := c.program(server)
	executable, _ := program.Path()
	paths := []string{program.Dir, executable}
	for _, word := range slices.Concat(program.Argv, program.Extra) {
		paths = append(paths, filepath.SplitList(word[strings.IndexByte(word, '=')+1:])...)
		// A word may hold several options, or a line for a shell, in which a path with a space is quoted.
		for _, separators := range []string{"", `"'`, "\"'=,;&|<>() \t\n" + string(filepath.ListSeparator)} {
			paths = append(paths, strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(separators, r) })...)
		}
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		if first, rest, _ := strings.Cut(path, "/"); first == "~" || first == "$HOME" {
			path = filepath.Join(c.Environ.UserHome(), rest)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(program.Dir, path)
		}
		return inReach(files, path)
	})
}

// insulated keeps a program that is not changeable so, by taking the folders that agents can write out of what it inherits.
func (c Connector) insulated(files *sandbox.Policy) Connector {
	if c.URL != "" || c.changeable(files) {
		return c
	}
	environ, inherited := c.Environ, sandbox.Inherit(c.Environ)
	c.Environ = nil
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(inherited, entry) {
			kept := slices.DeleteFunc(strings.Split(value, string(filepath.ListSeparator)), func(path string) bool {
				return filepath.IsAbs(path) && inReach(files, path)
			})
			if len(kept) == 0 {
				continue
			}
			entry = name + "=" + strings.Join(kept, string(filepath.ListSeparator))
		}
		c.Environ = append(c.Environ, entry)
	}
	return c
}

// inReach counts links, since an agent can change one that lies in its reach, and what one from outside leads to.
func inReach(files *sandbox.Policy, path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if target, err := filepath.EvalSymlinks(path); err == nil && files.Writable(target) {
			return true
		}
	}
	return false
}
