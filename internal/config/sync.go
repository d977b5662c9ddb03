package config

import "orkas/internal/home"

// Sync is the [sync] table.
type Sync struct {
	// Live keeps the host running, and syncing whenever something changes.
	Live bool `toml:"live"`
}

func (Sync) validate() (field, cause string) { return "", "" }

// SetLiveSync changes that setting in a home's config.toml.
func SetLiveSync(dir home.Home, live bool) error {
	text, err := Text(dir)
	if err != nil {
		return err
	}
	return Save(dir, WithBool(text, live, "sync", "live"))
}
