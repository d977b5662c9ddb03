package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"orkas/events"
)

// SyncSecret names the device's keys for sync among the stored secrets.
const SyncSecret = "sync"

// Sync holds what has come from the hub and is not yet in its place.
func (h Home) Sync() string { return h.path("sync") }

// SyncHeld is an empty file that keeps a backup from syncing by itself, which would delete what it was opened to recover.
func (h Home) SyncHeld() string { return filepath.Join(h.Sync(), "held") }

// holdSync marks a backup, if it has the keys with which to sync.
func (h Home) holdSync() error {
	if _, err := os.Lstat(filepath.Join(h.Keys(), SyncSecret+".age")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return Put(h.SyncHeld(), nil)
}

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
