package home

// Nodes lists the machines that work for this one. It exists only once a hub has been chosen for them.
func (h Home) Nodes() string { return h.path("nodes.json") }
