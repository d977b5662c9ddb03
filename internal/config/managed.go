package config

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"orkas/internal/home"
	"orkas/internal/hub"
	"orkas/internal/secrets"
)

// Managed is the provider that a login to a hub sets up. Its token is a stored key.
const Managed = "managed"

// ErrLoggedOut is the error for the managed provider in a home without a login.
var ErrLoggedOut = errors.New("you are not logged in to a hub: run `orkas login URL`, with the URL that its operator gave you")

// Login is where a hub serves its models.
type Login struct {
	User    string `json:"user"`
	BaseURL string `json:"base_url"`
	Images  bool   `json:"images"`
	// Pin and CA are as in the hub's address.
	Pin string `json:"pin,omitempty"`
	CA  string `json:"ca,omitempty"`
}

// TLSConfig checks the endpoint's certificate as the hub's own was checked.
func (l Login) TLSConfig() *tls.Config { return hub.Address{Pin: l.Pin, CA: l.CA}.TLSConfig() }

func loginPath(dir string) string { return filepath.Join(dir, "managed.json") }

// SaveLogin drops the old token first, so that no crash leaves one hub's token with another's address.
func SaveLogin(dir home.Home, login Login, token string) error {
	raw, err := json.MarshalIndent(login, "", "  ")
	if err = errors.Join(err, dir.Create(), ForgetLogin(dir)); err != nil {
		return err
	} else if err := home.Replace(loginPath(string(dir)), raw); err != nil {
		return err
	}
	return secrets.Open(dir).Add(Managed, token)
}

// ForgetLogin removes a home's login, if it has one.
func ForgetLogin(dir home.Home) error {
	if _, err := os.Stat(loginPath(string(dir))); err != nil {
		return nil
	}
	store := secrets.Open(dir)
	keys, err := store.Load()
	if len(keys[Managed]) > 0 {
		err = store.Remove(Managed, 0)
	}
	if err != nil {
		return err
	}
	return os.Remove(loginPath(string(dir)))
}

// Login is zero without a token, and where config.toml has a provider of that name.
func (s *Services) Login() (login Login) {
	if _, own := s.config.Providers[Managed]; !own && len(s.stored[Managed]) > 0 {
		if raw, err := os.ReadFile(loginPath(filepath.Dir(s.config.path))); err != nil || json.Unmarshal(raw, &login) != nil {
			return Login{} // logging in again mends it
		}
	}
	return login
}

// ImageModel is the file's, else the hub's if that has one, else empty.
func (s *Services) ImageModel() string {
	if s.Login().Images {
		return cmp.Or(s.config.ImageModel, Managed+"/image")
	}
	return s.config.ImageModel
}
