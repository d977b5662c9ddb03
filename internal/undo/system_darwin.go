package undo

import (
	"syscall"
	"time"
)

func fileClock() int64 { return time.Now().UnixNano() }

func ctime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

func born(path string) int64 {
	var stat syscall.Stat_t
	if syscall.Lstat(path, &stat) != nil {
		return 0
	}
	return stat.Birthtimespec.Nano()
}
