//go:build !unix

package documents

import "runtime/debug"

func reserve(size int) ([]byte, error) {
	debug.SetGCPercent(5) // the collector counts the reserve as heap, and would let as much garbage pile up
	return make([]byte, size), nil
}

func commit([]byte) error { return nil }
