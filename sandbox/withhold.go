package sandbox

import (
	"bytes"
	"io"
)

// copyWithholding copies output with a placeholder for each secret. It holds back only what may be the start of one.
func copyWithholding(to io.Writer, from io.Reader, secrets [][2]string) {
	var held []byte
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		held = append(held, buffer[:n]...)
		undecided := 0
		for _, pair := range secrets {
			if bytes.Contains(held, []byte(pair[0])) {
				held = bytes.ReplaceAll(held, []byte(pair[0]), []byte(pair[1]))
			}
		}
		for _, pair := range secrets {
			for size := min(len(pair[0])-1, len(held)); size > undecided && err == nil; size-- {
				if string(held[len(held)-size:]) == pair[0][:size] {
					undecided = size
				}
			}
		}
		_, _ = to.Write(held[:len(held)-undecided])
		if held = append(held[:0], held[len(held)-undecided:]...); err != nil {
			return
		}
	}
}
