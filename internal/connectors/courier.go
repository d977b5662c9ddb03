package connectors

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/client/transport"
)

// courier carries a session's HTTP requests. It adds the credentials, and takes them to the server's own origin alone.
type courier struct {
	web     *http.Transport
	origin  *url.URL
	headers http.Header
	account account
	oauth   *transport.OAuthHandler
	// renewing is held while a token is renewed, since a refresh token may work only once.
	renewing sync.Mutex
}

func (c Connector) web() *http.Transport {
	web := http.DefaultTransport.(*http.Transport).Clone()
	web.Proxy = func(r *http.Request) (*url.URL, error) { return c.Environ.Proxy(r.URL) }
	return web
}

func (c Connector) newCourier(server Server) (*courier, error) {
	origin, err := url.Parse(server.URL)
	if err != nil || origin.Host == "" {
		return nil, errors.New("its URL is not whole: check the variables in it")
	}
	carrier := &courier{web: c.web(), origin: origin, headers: http.Header{}, account: account{c.logins(), loginKey(server)}}
	for name, value := range server.Headers {
		carrier.headers.Set(name, value)
	}
	if carrier.headers.Get("Authorization") == "" && origin.User == nil {
		saved, err := carrier.account.load()
		if err != nil {
			return nil, err
		}
		carrier.oauth = saved.handler(carrier.account, carrier.web, "")
	}
	return carrier, nil
}

func (c *courier) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != c.origin.Scheme || !strings.EqualFold(request.URL.Host, c.origin.Host) {
		return nil, fmt.Errorf("it leads on to %s://%s, where your credentials are not taken: give that address instead", request.URL.Scheme, request.URL.Host)
	}
	response, sent, err := c.send(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized && sent != "" && c.renew(request.Context(), sent) {
		_ = response.Body.Close()
		again := request.Clone(request.Context())
		if request.GetBody != nil {
			again.Body, _ = request.GetBody() // it is in memory
		}
		response, _, err = c.send(again)
	}
	if err != nil {
		return nil, err
	}
	response.Body = gated(request, response)
	challenge := strings.Join(response.Header.Values("WWW-Authenticate"), ", ")
	if response.StatusCode != http.StatusUnauthorized && (response.StatusCode != http.StatusForbidden || parameter(challenge, "error") != "insufficient_scope") {
		return response, nil
	}
	_ = response.Body.Close()
	if c.oauth == nil {
		return nil, fmt.Errorf("it refused the credentials that it was given (%s): add it again with the right ones", response.Status)
	}
	return nil, errors.Join(ErrSignIn, c.account.update(func(l *login) { c.note(l, challenge) }))
}

// gated returns a response's body. The library reads little of one that holds no message.
func gated(request *http.Request, response *http.Response) io.ReadCloser {
	switch kind := strings.ToLower(response.Header.Get("Content-Type")); {
	case response.StatusCode >= http.StatusMultipleChoices:
		return response.Body
	case request.Method == http.MethodGet || strings.HasPrefix(kind, "text/event-stream"):
		return newGate(response.Body, (*gate).event)
	}
	return newGate(response.Body, (*gate).body)
}

// send also returns the token's header, if it sent one.
func (c *courier) send(request *http.Request) (_ *http.Response, bearer string, err error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, c.headers)
	if c.oauth != nil {
		// Without a token, the server's refusal says how to get one.
		if bearer, _ = c.oauth.GetAuthorizationHeader(request.Context()); bearer != "" {
			request.Header.Set("Authorization", bearer)
		}
	}
	response, err := c.web.RoundTrip(request)
	return response, bearer, err
}

// renew reports whether there is now another token than the one that was refused.
func (c *courier) renew(ctx context.Context, refused string) bool {
	c.renewing.Lock()
	defer c.renewing.Unlock()
	token, err := c.account.GetToken(ctx)
	if err != nil || !strings.HasSuffix(refused, " "+token.AccessToken) {
		return err == nil
	} else if token.RefreshToken == "" {
		return false
	}
	_, err = c.oauth.RefreshToken(ctx, token.RefreshToken)
	return err == nil
}

// note keeps what a refusal says for the next sign-in, which may be in another process.
func (c *courier) note(l *login, challenge string) {
	if address, err := url.Parse(parameter(challenge, "resource_metadata")); err == nil && address.Scheme == c.origin.Scheme && address.Host == c.origin.Host {
		l.Metadata = address.String()
	}
	for scope := range strings.FieldsSeq(parameter(challenge, "scope")) {
		if !slices.Contains(l.Scopes, scope) {
			l.Scopes = append(l.Scopes, scope)
		}
	}
}

// parameter returns one value of a WWW-Authenticate header.
func parameter(challenge, name string) string {
	for _, found := range regexp.MustCompile(`([\w-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s,]*))`).FindAllStringSubmatch(challenge, -1) {
		if strings.EqualFold(found[1], name) {
			return found[2] + found[3]
		}
	}
	return ""
}
