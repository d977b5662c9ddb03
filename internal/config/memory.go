package config

// Memory is the [memory] table.
type Memory struct {
	Enabled bool `toml:"enabled"`
}

func (Memory) validate() (field, cause string) { return "", "" }

// Evolution is the [evolution] table.
type Evolution struct {
	Enabled bool `toml:"enabled"`
}

func (Evolution) validate() (field, cause string) { return "", "" }
