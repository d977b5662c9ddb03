package host

import (
	"errors"
	"path/filepath"

	"orkas/events"
	"orkas/internal/control"
	"orkas/projections"
)

func (h *Host) verify(control.Nothing) (control.Soundness, error) {
	found, err := h.journal.Verify(h.leaving, func() func(*events.Event) error { return new(projections.State).Admit })
	return control.Soundness(found), err
}

func (h *Host) backup(to string) (control.Nothing, error) {
	if !filepath.IsAbs(to) {
		return control.Nothing{}, errors.New("the backup's place must be an absolute path")
	}
	h.removing.RLock()
	defer h.removing.RUnlock()
	return control.Nothing{}, h.Home.Backup(to, h.journal.CopyTo)
}
