//go:build !unix

package skillfile

import (
	"errors"
	"io"
	"os"
)

// readPlain fills buffer from a file that is no link.
func readPlain(path string, buffer []byte) (int, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, err
	} else if !info.Mode().IsRegular() {
		return 0, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return io.ReadFull(file, buffer[:min(int64(len(buffer)), info.Size())])
}
