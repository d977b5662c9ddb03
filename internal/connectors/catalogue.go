package connectors

import (
	"fmt"
	"slices"
	"strings"
)

// Known is a well-known server, which alone may have a name without the custom_ prefix.
type Known struct {
	Server
	Description string `json:"description"`
}

// Catalogue returns the well-known servers.
func Catalogue() []Known {
	remote := func(name, address string) Server { return Server{Name: name, Transport: HTTP, URL: address} }
	github := remote("github", "https://api.githubcopilot.com/mcp/")
	github.Headers = map[string]string{"Authorization": "Bearer ${GITHUB_TOKEN}"}
	return []Known{
		{remote("context7", "https://mcp.context7.com/mcp"), "Current documentation of libraries"},
		{remote("deepwiki", "https://mcp.deepwiki.com/mcp"), "Answers about public GitHub repositories"},
		{github, "Issues, pull requests and code on GitHub, with the token in GITHUB_TOKEN"},
		{remote("linear", "https://mcp.linear.app/mcp"), "Issues and projects in Linear"},
		{remote("notion", "https://mcp.notion.com/mcp"), "Pages and databases in Notion"},
		{Server{Name: "playwright", Transport: Stdio, Command: []string{"npx", "-y", "@playwright/mcp@0.0.88"}}, "Drives a web browser; needs Node.js"},
		{remote("sentry", "https://mcp.sentry.dev/mcp"), "Errors and traces in Sentry"},
	}
}

// FromCatalogue returns the well-known server of that name.
func FromCatalogue(name string) (Server, error) {
	all := Catalogue()
	if i := slices.IndexFunc(all, func(k Known) bool { return strings.EqualFold(k.Name, name) }); i >= 0 {
		return all[i].Server, nil
	}
	return Server{}, fmt.Errorf("%q is not in `orkas mcp catalogue`: give a URL after it, or -- and a command", name)
}
