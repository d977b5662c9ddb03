package undo

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// fileClock is no later than the ctime of any write that follows. The kernel
// stamps files from a clock that lags the precise one by up to a tick.
func fileClock() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now)
	return now.Nano()
}

func ctime(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }

// born returns when a path's inode was made, or 0 if that is not known.
func born(path string) int64 {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}
