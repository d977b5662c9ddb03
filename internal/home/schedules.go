package home

// Schedules holds one file for each schedule, with its latest runs.
func (h Home) Schedules() string { return h.path("schedules") }
