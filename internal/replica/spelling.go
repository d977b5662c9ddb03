package replica

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// misspelt returns the part of a name that opens only because the disk ignores letter case, or nothing.
// Elsewhere that is another file's name, so a change to it must not reach the file that is here.
func misspelt(disk fs.FS, name string) string {
	for ; name != "."; name = path.Dir(name) {
		if _, err := fs.Lstat(disk, name); err != nil || !ignoresCase(disk, name) {
			continue
		}
		entries, err := fs.ReadDir(disk, path.Dir(name))
		if err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == path.Base(name) }) {
			return name
		}
	}
	return ""
}

// ignoresCase spares the listing of a folder in which the name does not open in both cases.
func ignoresCase(disk fs.FS, name string) bool {
	dir, base := path.Split(name)
	_, upperErr := fs.Lstat(disk, dir+strings.ToUpper(base))
	_, lowerErr := fs.Lstat(disk, dir+strings.ToLower(base))
	return base != strings.ToUpper(base) && upperErr == nil || base != strings.ToLower(base) && lowerErr == nil
}
