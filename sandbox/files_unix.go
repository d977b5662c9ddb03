//go:build linux || darwin

package sandbox

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// replaceable reports whether a new file of ours can stand in for this one:
// it would split a hard link, and take over another user's or group's file.
func replaceable(info fs.FileInfo) bool {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Nlink == 1 && int(stat.Uid) == os.Geteuid() && int(stat.Gid) == os.Getegid()
}

// copyAttributes copies the extended attributes, ACLs among them, that this user may read and set.
func copyAttributes(to, from *os.File) {
	buffer := make([]byte, 64<<10)
	n, err := unix.Flistxattr(int(from.Fd()), buffer)
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:n]), "\x00") {
		if n, err := unix.Fgetxattr(int(from.Fd()), name, buffer); err == nil {
			_ = unix.Fsetxattr(int(to.Fd()), name, buffer[:n], 0)
		}
	}
}
