// Package fetch reads web pages as Markdown, keeping away from private
// addresses that the user has not allowed, and asks search engines.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

const (
	timeLimit    = 60 * time.Second
	maxRedirects = 10
	// The limits on size hold after decompression.
	maxDocumentBytes = 50 << 20
	maxTextBytes     = 10 << 20
	maxErrorRunes    = 500
	userAgent        = "Mozilla/5.0 (compatible; Orkas)"
)

var errTimeLimit = fmt.Errorf("no complete answer came within %s", timeLimit)

// slots bound the memory that many fetches take together. The wait for one is no part of a fetch's time.
var slots = make(chan struct{}, 8)

// Permission is how far the user has allowed a host.
type Permission int

// The permissions, each of which includes the one before.
const (
	NotAllowed Permission = iota
	AllowedPublic
	AllowedPrivate
)

// NotAllowedError stops at a URL, usually a redirect's, whose host needs AllowedPublic.
type NotAllowedError struct{ URL, Host string }

func (e *NotAllowedError) Error() string {
	return fmt.Sprintf("the page is at %s, and the user has not allowed %s", e.URL, e.Host)
}

// PrivateError stops at a URL whose host needs AllowedPrivate.
type PrivateError struct {
	URL, Host string
	// Address is not valid when only the proxy can resolve Host.
	Address netip.Addr
}

func (e *PrivateError) Error() string {
	if !e.Address.IsValid() {
		return fmt.Sprintf("only the proxy can look up %s, so it may be a private host, which the user has not allowed", e.Host)
	}
	return fmt.Sprintf("%s leads to the private address %s, which the user has not allowed", e.Host, e.Address)
}

// Client fetches pages. Its zero value uses the system's network, without a proxy.
type Client struct {
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy chooses an http, https or socks5 proxy for a URL, or none, as httpproxy.Config.ProxyFunc does.
	Proxy func(*url.URL) (*url.URL, error)
}

// Page is what a URL holds: Text, or for a PDF, an Office document or an image, Data.
type Page struct {
	// URL is where the redirects ended.
	URL       string
	MediaType string
	Title     string
	Text      string
	Data      []byte
}

// Page fetches a URL. It calls allowed with the host of each request, in the
// form that Host gives, and sends nothing to one that is refused.
func (c Client) Page(ctx context.Context, address string, allowed func(host string) Permission) (Page, error) {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return Page{}, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTimeLimit)
	defer cancel()
	target, err := parse(address)
	if err != nil {
		return Page{}, err
	}
	// Some sites redirect until a cookie comes back. Each host has its own jar.
	jars := map[string]*cookiejar.Jar{}
	for range maxRedirects + 1 {
		if jars[target.Host] == nil {
			jars[target.Host], _ = cookiejar.New(nil)
		}
		response, err := c.get(ctx, target, allowed(target.Hostname()), jars[target.Host])
		if err != nil {
			return Page{}, err
		}
		location := response.Header.Get("Location")
		if response.StatusCode/100 != 3 || location == "" {
			defer response.Body.Close()
			return read(ctx, response, target)
		}
		_ = response.Body.Close()
		next, err := target.Parse(location)
		if err == nil {
			target, err = parse(next.String())
		}
		if err != nil {
			return Page{}, fmt.Errorf("the page redirects to a URL that cannot be fetched: %w", err)
		}
	}
	return Page{}, fmt.Errorf("the page redirects more than %d times", maxRedirects)
}

func (c Client) get(ctx context.Context, target *url.URL, permission Permission, jar http.CookieJar) (*http.Response, error) {
	transport, err := c.guarded(ctx, target, permission)
	if err != nil {
		return nil, err
	}
	request := (&http.Request{Method: http.MethodGet, URL: target, Header: http.Header{
		"User-Agent": {userAgent},
		"Accept":     {"text/markdown, text/html;q=0.9, */*;q=0.8"},
	}}).WithContext(ctx)
	for _, cookie := range jar.Cookies(target) {
		request.AddCookie(cookie)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("could not reach %s: %w", target.Host, err)
	}
	jar.SetCookies(target, response.Cookies())
	return response, nil
}

func read(ctx context.Context, response *http.Response, target *url.URL) (Page, error) {
	page, err := convert(ctx, response, target)
	if response.StatusCode/100 == 2 {
		return page, err
	}
	message := fmt.Sprintf("%s answered %d %s", target, response.StatusCode, http.StatusText(response.StatusCode))
	if text := excerpt(page.Text); text != "" {
		message += ": " + text
	}
	return Page{}, errors.New(message)
}

// excerpt returns the start of a text, on one line.
func excerpt(text string) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%.*s", maxErrorRunes, text)), " ")
}

func readLimited(body io.Reader, declared int64, limit int64) ([]byte, error) {
	tooLarge := fmt.Errorf("it is larger than the limit of %d MiB: download it with a command instead", limit>>20)
	if declared > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the download broke off: %w", err)
	case int64(len(data)) > limit:
		return nil, tooLarge
	}
	return data, nil
}
