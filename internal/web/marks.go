package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"orkas/internal/control"
	"orkas/internal/home"
)

// marks are what the page keeps between runs. The browser cannot, since its storage goes with the port.
type marks struct {
	mu   sync.Mutex
	path string

	Theme string `json:"theme"`
	// Seen has when each conversation was last looked at. Those that are missing were read up to Since.
	Seen  map[string]time.Time `json:"seen"`
	Since time.Time            `json:"since"`
}

func loadMarks(dir home.Home) *marks {
	m := &marks{path: filepath.Join(string(dir), "page.json"), Theme: "system", Since: time.Now()}
	if raw, err := os.ReadFile(m.path); err == nil {
		_ = json.Unmarshal(raw, m) // a damaged file costs only the marks
	}
	if m.Seen == nil {
		m.Seen = map[string]time.Time{}
	}
	return m
}

func (m *marks) update(change func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	raw, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return home.Replace(m.path, raw)
}

func (m *marks) unread(listing control.Listing) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return listing.Updated.After(cmp.Or(m.Seen[listing.ID], m.Since))
}

func (m *marks) theme() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.Theme
}

func (s *server) markSeen(r *http.Request, _ nothing) error {
	listing, err := s.client.Find(r.Context(), control.Query{ID: r.PathValue("id")})
	if err != nil {
		return err
	}
	defer s.hub.change(func() { s.hub.listings++ })
	return s.marks.update(func() { s.marks.Seen[listing.ID] = listing.Updated })
}

func (s *server) setTheme(_ *http.Request, choice struct{ Theme string }) error {
	if choice.Theme != "system" && choice.Theme != "light" && choice.Theme != "dark" {
		return errors.New("the theme is system, light or dark")
	}
	return s.marks.update(func() { s.marks.Theme = choice.Theme })
}
