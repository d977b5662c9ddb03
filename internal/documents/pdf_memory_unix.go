//go:build unix

package documents

import "golang.org/x/sys/unix"

// reserve takes addresses alone, so that a limit on the process counts only what commit has been given.
func reserve(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func commit(memory []byte) error { return unix.Mprotect(memory, unix.PROT_READ|unix.PROT_WRITE) }
