package home

import "path/filepath"

// Journal is Pebble's folder.
func (h Home) Journal() string { return h.path("journal") }

// Scratch holds commands' temporary files and build caches. It may be deleted when no turn runs.
func (h Home) Scratch() string { return h.path("scratch") }

// Keys holds the stored keys, encrypted.
func (h Home) Keys() string { return h.path("keys") }

// Undo holds what turns changed in files.
func (h Home) Undo() string { return h.path("undo") }

// Attachments holds the files that were dropped or pasted into a conversation. Its agents may read them.
func (h Home) Attachments(conversation string) string {
	return filepath.Join(h.path("attachments"), conversation)
}

// Cache holds what can be made again, such as search indexes and the compiled PDF engine.
func (h Home) Cache() string { return h.path("cache") }

// Log is the host's log file.
func (h Home) Log() string { return h.path("host.log") }

// HostLock is held by the host for as long as it lives, and has its process id.
func (h Home) HostLock() string { return h.path("host.lock") }

// StartLock is held by the one client that is starting a host.
func (h Home) StartLock() string { return h.path("start.lock") }

// Memory holds the user's profile and the agents' notes, and nothing that is this machine's alone.
func (h Home) Memory() string { return h.path("memory") }

// FrozenMemory holds the memory with which a conversation's unfinished turn began.
func (h Home) FrozenMemory(conversation string) string {
	return filepath.Join(h.Cache(), "memory", conversation+".json")
}

// Evolution holds what agents have learnt by reflection, and the record of it.
func (h Home) Evolution() string { return h.path("evolution") }

// Trust holds a copy of what the user has trusted in each workspace.
func (h Home) Trust() string { return h.path("trust") }

// Skills holds the custom skills.
func (h Home) Skills() string { return h.path("skills") }

// Packages holds the packages' clones, and beside them their registry and dependencies.
func (h Home) Packages() string { return h.path("packages") }

// Marketplaces holds the marketplaces' clones, and what was installed from them.
func (h Home) Marketplaces() string { return h.path("marketplaces") }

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

// Permissions holds what the user always allows.
func (h Home) Permissions() string { return h.path("permissions.json") }

// Bridges holds a folder for each run of an external agent that is under way.
func (h Home) Bridges() string { return h.path("bridges") }

// Bridge is one run's folder. Its socket is opened and reached as a host's is.
func (h Home) Bridge(run string) Home { return Home(filepath.Join(h.Bridges(), run)) }

// Schedules holds one file for each schedule, with its latest runs.
func (h Home) Schedules() string { return h.path("schedules") }

// Phones holds the paired phones, and the certificate that they are served with.
func (h Home) Phones() string { return h.path("phones") }

// Nodes lists the machines that work for this one. It exists only once a hub has been chosen for them.
func (h Home) Nodes() string { return h.path("nodes.json") }

// Hub holds the state of `orkas hub`, unless it is given another folder.
func (h Home) Hub() string { return h.path("hub") }
