package home

// Phones holds the paired phones, and the certificate that they are served with.
func (h Home) Phones() string { return h.path("phones") }
