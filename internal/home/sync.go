package home

import (
	"os"
	"path/filepath"
	"strings"

	"orkas/events"
)

// Sync holds what has come from the hub and is not yet in its place.
func (h Home) Sync() string { return h.path("sync") }

// Dropped returns the slashed name that a dropped file has among its conversation's, given its path in any home on any system.
func Dropped(path string) (name string, ok bool) {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	for i := len(parts) - 3; i >= 0; i-- {
		if parts[i] == "attachments" && events.ValidID(parts[i+1]) {
			name = strings.Join(parts[i+2:], "/")
			_, err := filepath.Localize(name)
			return name, err == nil
		}
	}
	return "", false
}

// Attached returns where this home has a file that was dropped into a conversation on any device, or else path itself.
func (h Home) Attached(conversation, path string) string {
	if name, ok := Dropped(path); ok {
		here := filepath.Join(h.Attachments(conversation), name)
		if _, err := os.Lstat(here); err == nil {
			return here
		}
	}
	return path
}
