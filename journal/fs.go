package journal

import (
	"errors"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// orderedFS makes a new manifest's name durable at once. Pebble leaves that
// until it has created the marker that points to it, so a power cut could keep
// the marker alone, and the store would never open again.
type orderedFS struct{ vfs.FS }

func (fs orderedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil || !strings.HasPrefix(fs.PathBase(name), "MANIFEST-") {
		return file, err
	}
	dir, err := fs.OpenDir(fs.PathDir(name))
	if err == nil {
		err = errors.Join(dir.Sync(), dir.Close())
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (fs orderedFS) Unwrap() vfs.FS { return fs.FS }

// Link copies, so that a backup shares no file with the journal.
func (fs orderedFS) Link(from, to string) error { return vfs.Copy(fs.FS, from, to) }
