//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

// ServeIfKeeper returns at once: only Linux has a keeper.
func ServeIfKeeper() {}

func keeperCommand() (*exec.Cmd, error) {
	return nil, errors.New("commands run only in a kernel sandbox, which Orkas has for Linux alone: use the file tools, and tell the user what to run")
}
