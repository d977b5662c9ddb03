// Package home is the folder in which Orkas keeps everything.
package home

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Format is the version of the stored formats that this build writes and the newest it opens.
const Format = 1

// Home is the absolute path of a home.
type Home string

// Locate returns $ORKAS_HOME or else ~/.orkas, and refuses one in a newer
// format. It writes nothing.
func Locate() (Home, error) {
	dir := os.Getenv("ORKAS_HOME")
	if dir == "" || dir == "~" || strings.HasPrefix(dir, "~/") {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w: set ORKAS_HOME to the folder that Orkas should use", err)
		}
		if dir == "" {
			dir = "~/.orkas"
		}
		dir = filepath.Join(user, dir[1:])
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	// Paths travel as JSON, which would change these into others.
	for _, path := range []string{dir, os.Getenv("HOME")} {
		if !utf8.ValidString(path) {
			return "", fmt.Errorf("the path %q is not UTF-8: rename that folder", path)
		}
	}
	return Home(dir), Home(dir).checkFormat()
}

func (h Home) path(name string) string { return filepath.Join(string(h), name) }

// Unresponsive is the error for a host that holds the home and does not serve it.
func (h Home) Unresponsive() error {
	pid, _ := os.ReadFile(h.HostLock())
	return fmt.Errorf("the host, process %.10s, does not answer: kill it and try again; `orkas resume` carries on its turns", pid)
}

// Create makes the folder, for its owner alone.
func (h Home) Create() error {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return fmt.Errorf("cannot create Orkas's home (%w): set ORKAS_HOME to a folder that you can write", err)
	}
	return nil
}

// Furnish writes what a new home lacks. Only the holder of HostLock may call it.
func (h Home) Furnish() error {
	if err := h.checkFormat(); err != nil {
		return err
	}
	// The user may have made the home, open to others, to put settings in it.
	return errors.Join(os.MkdirAll(h.Journal(), 0o700), os.Chmod(h.Journal(), 0o700),
		h.writeOnce("FORMAT", strconv.Itoa(Format)), h.writeOnce("secret", rand.Text()))
}

// Password returns the password of a NATS user. Whoever can read the home can work them all out.
func (h Home) Password(user string) (string, error) {
	secret, err := os.ReadFile(h.path("secret"))
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(user))
	return hex.EncodeToString(mac.Sum(nil)[:16]), nil
}

func (h Home) checkFormat() error {
	text, err := os.ReadFile(h.path("FORMAT"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read Orkas's home (%w): check ORKAS_HOME", err)
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return fmt.Errorf("%s does not hold a format's number: restore it, or set ORKAS_HOME to another folder", h.path("FORMAT"))
	} else if format > Format {
		return fmt.Errorf("%s is in format %d, which is newer than this Orkas reads (%d). It was left untouched: "+
			"upgrade Orkas, or set ORKAS_HOME to another folder", h, format, Format)
	}
	return nil
}

// writeOnce creates a one-line file, whole or not at all, unless it exists.
func (h Home) writeOnce(name, line string) error {
	path := h.path(name)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return Replace(path, []byte(line+"\n"))
}
