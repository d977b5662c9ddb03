package config

import (
	"path"
	"slices"
	"strings"
)

const (
	allConnectors   = "mcp"
	connectorPrefix = "mcp__"
)

// AllowsConnector reports whether the agent may use a connector's tool, which its file may name as the server does
// or as offered returns it. The empty tool stands for resources and prompts, which come only with the whole connector.
func (a *Agent) AllowsConnector(connector, tool string, offered func() string) bool {
	covers := func(entry string) bool {
		pattern, named := connectorEntry(entry, connector)
		matched, _ := path.Match(pattern, strings.ToLower(strings.ReplaceAll(tool, "/", "_")))
		return named && (matched || tool != "" && (strings.EqualFold(pattern, tool) || strings.HasSuffix(strings.ToLower(offered()), connector+"__"+pattern)))
	}
	return (a.Tools == nil || slices.ContainsFunc(a.Tools, covers)) && !slices.ContainsFunc(a.Denied, covers)
}

// NamesConnector reports whether the agent might be allowed a tool of a connector whose tools are not known yet.
func (a *Agent) NamesConnector(connector string) bool {
	names := func(entry string) bool { _, named := connectorEntry(entry, connector); return named }
	whole := func(entry string) bool {
		pattern, named := connectorEntry(entry, connector)
		return named && pattern == "*"
	}
	return (a.Tools == nil || slices.ContainsFunc(a.Tools, names)) && !slices.ContainsFunc(a.Denied, whole)
}

// connectorEntry reports whether an entry of a list of tools is about a connector, and returns its pattern for the tools.
func connectorEntry(entry, connector string) (pattern string, named bool) {
	rest, ok := strings.CutPrefix(entry, connectorPrefix)
	if !ok {
		return "*", entry == allConnectors
	}
	server, pattern, _ := strings.Cut(rest, "__")
	if pattern == "" {
		pattern = "*"
	}
	// Other programs write the punctuation in a server's name in other ways.
	even := func(name string) string { return strings.ReplaceAll(strings.ReplaceAll(name, "-", "_"), ".", "_") }
	for _, name := range []string{connector, strings.TrimPrefix(connector, "custom_")} {
		if matched, _ := path.Match(even(server), even(name)); matched {
			return pattern, true
		}
	}
	return pattern, false
}
