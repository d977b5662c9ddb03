package home

import "path/filepath"

// ConnectorListings holds what each MCP server offered when it was last asked. It may be deleted at any time.
func (h Home) ConnectorListings() string { return filepath.Join(h.path("connectors"), "listings") }

// ConnectorFolder is where the user's MCP server runs, unless they name a folder.
func (h Home) ConnectorFolder(name string) string {
	return filepath.Join(h.path("connectors"), "folders", name)
}

// ConnectorResults holds a conversation's results that were too large or not text. Its agents may read them.
func (h Home) ConnectorResults(conversation string) string {
	return filepath.Join(h.path("connectors"), "results", conversation)
}
