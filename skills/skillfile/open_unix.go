//go:build unix

package skillfile

import "syscall"

// readPlain fills buffer from a file that is no link, in three system calls where package os makes six. A pipe reads as empty.
func readPlain(path string, buffer []byte) (int, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	n, err := syscall.Read(fd, buffer)
	_ = syscall.Close(fd)
	return max(n, 0), err
}
