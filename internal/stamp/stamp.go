// Package stamp tells, without reading a file, whether it is still as it was.
package stamp

import (
	"io/fs"
	"time"
)

// settling is longer than the tick of any local file system's clock.
const settling = 50 * time.Millisecond

// Stamp differs after any change to a file that was Settled before it.
type Stamp struct {
	Size, Modified, Changed int64
}

// Of returns the stamp of what os.Stat described.
func Of(info fs.FileInfo) Stamp { return Stamp{info.Size(), info.ModTime().UnixNano(), changed(info)} }

// Settled reports whether a write after now must give the file another stamp.
func (s Stamp) Settled(now time.Time) bool { return s.Changed < now.Add(-settling).UnixNano() }
