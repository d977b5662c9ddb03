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
	inReach := reachOf(files)
	return slices.ContainsFunc(paths, func(path string) bool {
		if first, rest, _ := strings.Cut(path, "/"); first == "~" || first == "$HOME" {
			path = filepath.Join(c.Environ.UserHome(), rest)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(program.Dir, path)
		}
		return inReach(path)
	})
}

// insulated keeps a program that is not changeable so, by taking the folders that agents can write out of what it inherits.
func (c Connector) insulated(files *sandbox.Policy) Connector {
	if c.URL != "" || c.changeable(files) {
		return c
	}
	environ, inherited, inReach := c.Environ, sandbox.Inherit(c.Environ), reachOf(files)
	c.Environ = nil
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(inherited, entry) {
			kept := slices.DeleteFunc(strings.Split(value, string(filepath.ListSeparator)), func(path string) bool {
				return filepath.IsAbs(path) && inReach(path)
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

// reachOf counts links, since an agent can change one that lies in its reach, and what one from outside leads to.
// The function that it returns looks at each folder once.
func reachOf(files *sandbox.Policy) (inReach func(path string) bool) {
	known := map[string]bool{}
	return func(path string) bool {
		reached, seen := known[path]
		if !seen && path != filepath.Dir(path) {
			target, err := filepath.EvalSymlinks(path)
			reached = err == nil && files.Writable(target) || inReach(filepath.Dir(path))
			known[path] = reached
		}
		return reached
	}
}
