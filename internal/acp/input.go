package acp

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"
)

// maxLineBytes is the SDK's limit, at which it hangs up as if the editor had.
const maxLineBytes = 10 << 20

var errLongLine = fmt.Errorf("the editor sent a line of JSON over %d MiB: mention a large file by its name, and do not embed it", maxLineBytes>>20)

// input notes whether the editor's last line has reached the limit.
type input struct {
	io.Reader
	length atomic.Int64
}

func (i *input) Read(into []byte) (int, error) {
	n, err := i.Reader.Read(into)
	if end := bytes.LastIndexByte(into[:n], '\n'); end >= 0 {
		i.length.Store(int64(n - end - 1))
	} else {
		i.length.Add(int64(n))
	}
	return n, err
}

func (i *input) err() error {
	if i.length.Load() >= maxLineBytes {
		return errLongLine
	}
	return nil
}
