//go:build unix

package client

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// detach keeps the host from the terminal's signals, and from holding open
// the pipes and locks that this process inherited.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
