package secrets

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"filippo.io/age"
	"github.com/zalando/go-keyring"

	"orkas/events"
	"orkas/internal/home"
)

const keyringService = "orkas"

// Place is where a store's identity is kept: under a name in the OS keyring, or in a file.
type Place struct {
	Keyring string `json:"keyring,omitempty"`
	File    string `json:"file,omitempty"`
}

func (p Place) String() string {
	if p.File != "" {
		return "the file " + p.File
	}
	return "the OS keyring"
}

func (s Store) placeFile() string { return filepath.Join(s.dir(), "identity.json") }

// Place fails for a store to which no key was ever added.
func (s Store) Place() (place Place, err error) {
	raw, err := os.ReadFile(s.placeFile())
	if err != nil {
		return place, err
	}
	return place, json.Unmarshal(raw, &place)
}

// Hidden lists what no tool may read: the folder that has the identity, if that is in a file.
func (s Store) Hidden() []string {
	if place, _ := s.Place(); place.File != "" {
		return []string{filepath.Dir(place.File)}
	}
	return nil
}

// NextPlace is where a new identity would go, if the keyring then takes it.
func (s Store) NextPlace() (Place, error) {
	if hasKeyring() {
		return Place{Keyring: events.NewID()}, nil
	}
	return s.filePlace()
}

// hasKeyring keeps the library from starting a D-Bus daemon where there is none.
func hasKeyring() bool { return runtime.GOOS != "linux" || os.Getenv("DBUS_SESSION_BUS_ADDRESS") != "" }

func (s Store) filePlace() (Place, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return Place{}, fmt.Errorf("there is no keyring, and no folder for the key to the stored keys: %w", err)
	}
	path := filepath.Join(dir, "orkas", "identities", events.NewID())
	if relative, err := filepath.Rel(string(s.home), path); err == nil && filepath.IsLocal(relative) {
		return Place{}, fmt.Errorf("there is no keyring, and %s is inside Orkas's home: set XDG_CONFIG_HOME to another folder", filepath.Dir(path))
	}
	return Place{File: path}, nil
}

func (s Store) identity() (*age.X25519Identity, error) {
	place, err := s.Place()
	if err != nil {
		return nil, err
	}
	text, err := place.read()
	if err != nil {
		return nil, fmt.Errorf("the key to them is in %s: %w", place, err)
	}
	identity, err := age.ParseX25519Identity(strings.TrimSpace(text))
	if err != nil {
		return nil, fmt.Errorf("the key to them, in %s, is damaged", place)
	}
	return identity, nil
}

func (p Place) read() (string, error) {
	if p.File != "" {
		text, err := os.ReadFile(p.File)
		return string(text), err
	} else if !hasKeyring() {
		return "", errors.New("this terminal has no desktop bus to reach it by")
	}
	return keyring.Get(keyringService, p.Keyring)
}

func (s Store) newIdentity() (*age.X25519Identity, error) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	place, err := s.NextPlace()
	if place.Keyring != "" && keyring.Set(keyringService, place.Keyring, identity.String()) != nil {
		place, err = s.filePlace()
	}
	if place.File != "" {
		if err = os.MkdirAll(filepath.Dir(place.File), 0o700); err == nil {
			err = home.Replace(place.File, []byte(identity.String()+"\n"))
		}
	}
	if err != nil {
		return nil, err
	}
	raw, err := json.Marshal(place)
	if err != nil {
		return nil, err
	}
	return identity, home.Replace(s.placeFile(), raw)
}
