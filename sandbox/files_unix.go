//go:build unix

package sandbox

import (
	"io/fs"
	"os"
	"syscall"
)

// replaceable reports whether a new file of ours can stand in for this one:
// it would split a hard link, and take over another user's or group's file.
func replaceable(info fs.FileInfo) bool {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Nlink == 1 && int(stat.Uid) == os.Geteuid() && int(stat.Gid) == os.Getegid()
}
