package client

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/gofrs/flock"

	"orkas/internal/home"
	"orkas/sandbox"
)

// ReadyLine is what a background host prints once it is serving. Anything else that it prints is why it is not.
const ReadyLine = "ready\n"

const maxLogBytes = 8 << 20

// Launch is the Launcher that runs this executable as a background host.
// Clients take turns at it, so that a crowd of them starts one process.
func Launch(dir home.Home) error {
	if err := dir.Create(); err != nil {
		return err
	}
	turn := flock.New(dir.StartLock(), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if err := turn.Lock(); err != nil {
		return fmt.Errorf("cannot write in Orkas's home (%w): check ORKAS_HOME", err)
	}
	defer turn.Close()
	if conn, err := dir.Dial(); err == nil {
		return conn.Close()
	}

	executable, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(executable, "serve", "--background")
	// The host outlives this terminal, so it gets none of its keys, only the way to the keyring.
	cmd.Env = append(sandbox.Inherit(os.Environ()), "ORKAS_HOME="+string(dir), "DBUS_SESSION_BUS_ADDRESS="+os.Getenv("DBUS_SESSION_BUS_ADDRESS"))
	cmd.Dir = string(dir)
	detach(cmd)
	if log, err := openLog(dir.Log()); err == nil { // on a full disk, history can be read without a log
		defer log.Close()
		cmd.Stderr = log
	}
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("start the host: %w", err)
	}
	defer func() { go func() { _ = cmd.Wait() }() }()
	return awaitReady(bufio.NewReader(output))
}

// awaitReady takes silence for a host that was killed as it started, which the caller finds out by dialling.
func awaitReady(output *bufio.Reader) error {
	line, _ := output.ReadString('\n')
	if line == ReadyLine || line == "" {
		return nil
	}
	rest, _ := io.ReadAll(output)
	return errors.New(strings.TrimSpace(line + string(rest)))
}

func openLog(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(path, path+".old") // if that fails the log only grows
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}
