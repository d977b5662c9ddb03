//go:build linux || darwin

package undo

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

func addSystem(e *entry, info fs.FileInfo) {
	switch stat := info.Sys().(type) {
	case *syscall.Stat_t:
		e.Ctime, e.Inode, e.Owner, e.Group = ctime(stat), stat.Ino, int(stat.Uid), int(stat.Gid)
	case *unix.Stat_t:
		e.Ctime, e.Inode, e.Owner, e.Group = stat.Ctim.Nano(), stat.Ino, int(stat.Uid), int(stat.Gid)
	}
}

func hardLinked(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }
