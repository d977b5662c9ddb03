//go:build unix && !linux

package launcher

import "os"

func self() (string, error) { return os.Executable() }

// killMarked cannot read other processes' environments here, so one that leaves its group is out of reach.
func killMarked(string) {}
