package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/hub"
	"orkas/internal/secrets"
)

const (
	loginService = "login"
	statusTime   = 10 * time.Second
)

// welcome is a hub's answer to a user who logs in.
type welcome struct {
	User    string `json:"user"`
	BaseURL string `json:"base_url"`
	Token   string `json:"token"`
	Images  bool   `json:"images"`
}

// Status is how a login stands.
type Status struct {
	Standing
	BaseURL string `json:"base_url"`
	// Models are named as a turn takes them.
	Models []string `json:"models"`
	Images bool     `json:"images"`
}

// LogIn trades a user's URL for a token, and keeps that once the endpoint has accepted it. The URL's password is not kept.
func LogIn(ctx context.Context, dir home.Home, environ config.Environ, hubURL string) (none Status, _ error) {
	if settings, err := config.Load(string(dir)); err != nil {
		return none, err
	} else if _, taken := settings.Providers[config.Managed]; taken {
		return none, errors.New("config.toml has a provider named managed: rename it first")
	}
	address, err := hub.ParseAddress(hubURL)
	if err != nil {
		return none, err
	}
	conn, err := hub.Dial(address)
	if err != nil {
		return none, err
	}
	defer conn.Close()
	w, err := hub.Ask[welcome](conn, loginService, struct{}{})
	if errors.Is(err, hub.ErrNoService) {
		return none, fmt.Errorf("the hub at %s serves no model: its operator can start it with --model", address)
	} else if err != nil {
		return none, err
	} else if _, plain := conn.TLSConnectionState(); !private(w.BaseURL, plain != nil) {
		return none, fmt.Errorf("the hub serves its models at %q, without TLS: its operator can start it with --tls", w.BaseURL)
	}
	login := config.Login{User: w.User, BaseURL: w.BaseURL, Images: w.Images, Pin: address.Pin, CA: address.CA}
	status, err := inquire(ctx, login, w.Token, environ)
	if err != nil {
		return none, err
	}
	return status, config.SaveLogin(dir, login, w.Token)
}

// private reports whether nothing sent to an endpoint leaves this machine in the clear. Only a hub that is itself on loopback may do without TLS.
func private(endpoint string, hubOnLoopback bool) bool {
	u, err := url.Parse(endpoint)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && hubOnLoopback && (ip.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost"))
}

// Check asks the hub how a home's login stands. If only that fails, the status still says whose login it is.
func Check(ctx context.Context, dir home.Home, environ config.Environ) (Status, error) {
	settings, settingsErr := config.Load(string(dir))
	keys, keysErr := secrets.Open(dir).Load()
	if err := errors.Join(settingsErr, keysErr); err != nil {
		return Status{}, err
	}
	login := settings.Services(environ, keys).Login()
	if login.BaseURL == "" {
		return Status{}, config.ErrLoggedOut
	}
	return inquire(ctx, login, keys[config.Managed][0], environ)
}

func inquire(ctx context.Context, login config.Login, token string, environ config.Environ) (Status, error) {
	status := Status{Standing: Standing{User: login.User}, BaseURL: login.BaseURL, Images: login.Images}
	ctx, cancel := context.WithTimeout(ctx, statusTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, login.BaseURL+"/quota", nil)
	if err != nil {
		return status, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	client := &http.Client{Transport: &http.Transport{
		TLSClientConfig: login.TLSConfig(), DisableKeepAlives: true, Proxy: func(r *http.Request) (*url.URL, error) { return environ.Proxy(r.URL) },
	}}
	response, err := client.Do(request)
	if err != nil {
		return status, fmt.Errorf("the hub's models cannot be reached (%w): check that it is running with that port open, or log in again if it has moved", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return status, fmt.Errorf("the hub at %s answers %s: ask its operator for your URL, and log in again", login.BaseURL, response.Status)
	}
	var offer offer
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&offer); err != nil {
		return status, fmt.Errorf("%s is not a hub's endpoint (%w): log in again", login.BaseURL, err)
	}
	status.Standing = offer.Standing
	for _, name := range offer.Models {
		status.Models = append(status.Models, config.Managed+"/"+name)
	}
	return status, nil
}

// offer is the answer to GET /v1/quota.
type offer struct {
	Standing
	Models []string `json:"models"`
}
