package config

// Search is the [search] table.
type Search struct{}

func (Search) validate() (field, cause string) { return "", "" }
