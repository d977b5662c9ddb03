package home

// Permissions holds what the user always allows.
func (h Home) Permissions() string { return h.path("permissions.json") }
