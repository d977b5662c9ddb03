package sandbox

import "io/fs"

// replaceable is false because Windows does not rename over a file that is open.
func replaceable(fs.FileInfo) bool { return false }
