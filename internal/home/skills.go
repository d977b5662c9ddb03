package home

// Trust holds a copy of what the user has trusted in each workspace.
func (h Home) Trust() string { return h.path("trust") }

// Skills holds the custom skills.
func (h Home) Skills() string { return h.path("skills") }

// Packages holds the packages' clones, and beside them their registry and dependencies.
func (h Home) Packages() string { return h.path("packages") }

// Marketplaces holds the marketplaces' clones, and what was installed from them.
func (h Home) Marketplaces() string { return h.path("marketplaces") }
