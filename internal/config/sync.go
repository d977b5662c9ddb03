package config

import "orkas/internal/home"

// Sync is the [sync] table.
type Sync struct {
	// Live keeps the host running, and syncing whenever something changes.
	Live bool `toml:"live"`
}

// SetLiveSync changes that setting in a home's config.toml.
func SetLiveSync(dir home.Home, live bool) error { return setBool(dir, live, "sync", "live") }
