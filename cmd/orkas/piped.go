package main

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxPipedBytes = 64 << 10

// secretArgument takes - for standard input, which keeps a URL or a code out of the list of processes.
func secretArgument(argument string) (string, error) {
	if argument != "-" {
		return argument, nil
	}
	text, err := readPiped(maxPipedBytes)
	return string(text), err
}

// readPiped returns up to limit bytes of standard input, as UTF-8 whatever its byte order mark.
func readPiped(limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)), limit))
}
