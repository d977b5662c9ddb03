package config

// Sync is the [sync] table.
type Sync struct{}

func (Sync) validate() (field, cause string) { return "", "" }
