package home

import "path/filepath"

// Bridges holds a folder for each run of an external agent that is under way.
func (h Home) Bridges() string { return h.path("bridges") }

// Bridge is one run's folder. Its socket is opened and reached as a host's is.
func (h Home) Bridge(run string) Home { return Home(filepath.Join(h.Bridges(), run)) }
