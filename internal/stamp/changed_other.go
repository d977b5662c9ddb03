//go:build !linux && !darwin

package stamp

import "io/fs"

func changed(info fs.FileInfo) int64 { return info.ModTime().UnixNano() }
