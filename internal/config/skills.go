package config

// Skills is the [skills] table.
type Skills struct{}

func (Skills) validate() (field, cause string) { return "", "" }
