//go:build !linux && !darwin

package sandbox

import (
	"io/fs"
	"os"
)

// replaceable is false where we cannot tell what a new file would lose.
func replaceable(fs.FileInfo) bool { return false }

func copyAttributes(_, _ *os.File) {}
