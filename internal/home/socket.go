package home

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

const (
	socketName = "host.sock"
	// maxSocketPath is what a socket address holds on every system.
	maxSocketPath = 100
)

// Socket is where the host listens.
func (h Home) Socket() string { return h.path(socketName) }

// Listen opens the host's socket. Only the holder of HostLock may call it.
func (h Home) Listen() (listener *net.UnixListener, err error) {
	if err := os.Remove(h.Socket()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err = h.atSocket(func(path string) error {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(h.Socket(), 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Dial connects to the host's socket.
func (h Home) Dial() (conn net.Conn, err error) {
	err = h.atSocket(func(path string) error {
		conn, err = net.Dial("unix", path)
		return err
	})
	return conn, err
}

// atSocket calls use with a path to the socket that fits an address: for a
// deep home, through a link that lasts as long as the call.
func (h Home) atSocket(use func(path string) error) error {
	if len(h.Socket()) <= maxSocketPath {
		return use(h.Socket())
	}
	// TMPDIR may be as deep as the home.
	dir, err := os.MkdirTemp("/tmp", "orkas")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	link := filepath.Join(dir, "home")
	if err := os.Symlink(string(h), link); err != nil {
		return err
	}
	return use(filepath.Join(link, socketName))
}
