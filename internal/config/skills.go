package config

// Skills is the [skills] table.
type Skills struct {
	Global *bool `toml:"global"`
}

// UseGlobal reports whether the skills in other programs' folders are loaded.
func (s Skills) UseGlobal() bool { return s.Global == nil || *s.Global }
