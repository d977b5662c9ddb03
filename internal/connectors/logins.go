package connectors

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"orkas/internal/secrets"
)

// oauthTime bounds each request to an authorisation server.
const oauthTime = 30 * time.Second

// login is what is known about signing in to one server.
type login struct {
	// Metadata and Scopes are from the server's refusals.
	Metadata string   `json:"metadata,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
	// These are from the last sign-in.
	Resource     string           `json:"resource,omitempty"`
	ClientID     string           `json:"client_id,omitempty"`
	ClientSecret string           `json:"client_secret,omitempty"`
	Issuer       string           `json:"issuer,omitempty"`
	Method       string           `json:"method,omitempty"`
	Token        *transport.Token `json:"token,omitempty"`
}

func (s Setting) logins() secrets.File[map[string]login] {
	return secrets.File[map[string]login]{Store: secrets.Open(s.Home), Name: "connector-logins"}
}

// loginKey ties a token to the URL that it was given for.
func loginKey(resolved Server) string { return resolved.Name + " " + resolved.URL }

// account is one server's place among the logins. It is read at each use, since a client and the host share it.
type account struct {
	file secrets.File[map[string]login]
	key  string
}

func (a account) load() (login, error) {
	all, err := a.file.Load()
	return all[a.key], err
}

func (a account) update(change func(*login)) error {
	return a.file.Update(func(all *map[string]login) error {
		if *all == nil {
			*all = map[string]login{}
		}
		saved := (*all)[a.key]
		change(&saved)
		(*all)[a.key] = saved
		return nil
	})
}

func (a account) GetToken(context.Context) (*transport.Token, error) {
	saved, err := a.load()
	if saved.Token == nil {
		return nil, cmp.Or(err, transport.ErrNoToken)
	}
	return saved.Token, nil
}

func (a account) SaveToken(_ context.Context, token *transport.Token) error {
	return a.update(func(l *login) { l.Token = token })
}

func (l login) handler(tokens transport.TokenStore, web http.RoundTripper, redirect string) *transport.OAuthHandler {
	handler := transport.NewOAuthHandler(transport.OAuthConfig{
		ClientID: l.ClientID, ClientSecret: l.ClientSecret, CredentialsIssuer: l.Issuer, TokenEndpointAuthMethod: l.Method,
		Scopes: l.Scopes, ProtectedResourceMetadataURL: l.Metadata, RedirectURI: redirect, PKCEEnabled: true, TokenStore: tokens, HTTPClient: oauthClient(web),
	})
	handler.SetBaseURL(l.Resource)
	return handler
}

// resourceOf is the server's URL as OAuth names it.
func resourceOf(server Server) *url.URL {
	address, _ := url.Parse(server.URL) // the courier has checked it
	return &url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}
}

// oauthClient follows no redirect that would carry a code or a token on, or that leaves TLS.
func oauthClient(web http.RoundTripper) *http.Client {
	return &http.Client{Transport: web, Timeout: oauthTime, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		first := via[0]
		if len(via) > 5 || first.URL.Scheme == "https" && next.URL.Scheme != "https" || first.Method != http.MethodGet && next.URL.Host != first.URL.Host {
			return errors.New("the authorisation server redirects where it is not safe to follow")
		}
		return nil
	}}
}

// SignedIn reports whether a token is stored for the connector.
func (c Connector) SignedIn() bool {
	if c.URL == "" {
		return false
	}
	server, _ := c.resolved()
	saved, _ := account{c.logins(), loginKey(server)}.load()
	return saved.Token != nil
}

// SignOut forgets the connector's tokens, and its registration.
func (c Connector) SignOut() error {
	if c.URL == "" {
		return nil
	}
	server, _ := c.resolved()
	return c.logins().Update(func(all *map[string]login) error {
		delete(*all, loginKey(server))
		return nil
	})
}
