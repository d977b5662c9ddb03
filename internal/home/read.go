package home

import (
	"fmt"
	"os"
)

const maxRecordBytes = 16 << 20

// Read returns one of the home's small files. It leaves unread one that is far larger than any that Orkas writes.
func Read(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxRecordBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB: mend it or delete it", path, maxRecordBytes>>20)
	}
	return os.ReadFile(path)
}
