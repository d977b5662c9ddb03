package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// cache is a folder in which the user's build tools keep downloads and results.
// Commands must not change it, since the user's other projects trust it.
type cache struct {
	// Variable tells the tool where the folder is, if any does. Path is empty if the user has none.
	Variable, Path string
	// layer is where the keeper shows Path with the workspace's own changes on top, if it could.
	layer string
}

func userCaches(environ []string, home string, rs rules) []cache {
	// What `go env -w` has saved counts unless the environment says otherwise.
	environ = append(strings.Split(readSettings(filepath.Join(home, ".config/go/env")), "\n"), environ...)
	or := func(name, path string) cache { return cache{Variable: name, Path: cmp.Or(getenv(environ, name), path)} }
	goPath, _, _ := strings.Cut(or("GOPATH", filepath.Join(home, "go")).Path, string(filepath.ListSeparator))
	general := or("XDG_CACHE_HOME", filepath.Join(home, ".cache"))
	caches := []cache{
		general,
		or("GOCACHE", filepath.Join(general.Path, "go-build")),
		or("GOMODCACHE", filepath.Join(goPath, "pkg/mod")),
		{Variable: "GOPATH", Path: filepath.Join(goPath, "pkg/sumdb")},
		or("npm_config_cache", filepath.Join(home, ".npm")),
		or("CARGO_HOME", filepath.Join(home, ".cargo")),
		or("GRADLE_USER_HOME", filepath.Join(home, ".gradle")),
		{Path: filepath.Join(home, ".m2")},
	}
	for i := range caches {
		c := &caches[i]
		path, err := filepath.EvalSymlinks(c.Path)
		if c.Path = ""; err == nil && filepath.IsAbs(path) && rs.at(path).Reach != private {
			c.Path = path
		}
	}
	return caches
}

// canWrite reports whether a cache lies under a layer, or in the workspace or a grant.
func (s *cellSpec) canWrite(c cache) bool {
	return c.Path != "" && (s.Rules.at(c.Path).Reach == writable ||
		slices.ContainsFunc(s.Caches, func(outer cache) bool { return outer.layer != "" && within(outer.Path, c.Path) }))
}

// cacheEnvironment sends each tool to the user's cache where it can write there, and else to the workspace's own.
func cacheEnvironment(spec *cellSpec) (environ []string) {
	for _, c := range spec.Caches {
		path := filepath.Join(own(spec.Cache), strings.ToLower(c.Variable))
		usable := spec.canWrite(c)
		offline := c.Path != "" && !spec.Access.Network && spec.Mechanism != None
		switch {
		case c.Variable == "" || c.Variable == "GOPATH" && usable:
			continue
		case usable:
			path = c.Path
		case c.Variable == "GOMODCACHE" && offline:
			// A module cache is laid out as a proxy, which can serve private modules too.
			escaped := strings.NewReplacer("%", "%25", ",", "%2C", "|", "%7C", "#", "%23", "?", "%3F").Replace(c.Path)
			environ = append(environ, "GOPROXY=file://"+escaped+"/cache/download,off", "GONOPROXY=none")
		case c.Variable == "CARGO_HOME" && offline && !isFolder(filepath.Join(path, "registry")):
			// Cargo can build from a read-only home, so the user's serves until the workspace fetches for itself.
			path = c.Path
		}
		environ = append(environ, c.Variable+"="+path)
	}
	return environ
}
