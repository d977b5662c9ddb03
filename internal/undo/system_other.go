//go:build !linux && !darwin

package undo

import (
	"io/fs"
	"time"
)

// fileClock allows for the tick by which Windows stamps files.
func fileClock() int64 { return time.Now().Add(-16 * time.Millisecond).UnixNano() }

func addSystem(e *entry, _ fs.FileInfo) { e.Ctime = e.Mtime }

func born(string) int64 { return 0 }

func hardLinked(fs.FileInfo) bool { return false }
