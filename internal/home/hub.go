package home

// Hub holds the state of `orkas hub`, unless it is given another folder.
func (h Home) Hub() string { return h.path("hub") }
