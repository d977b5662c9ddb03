package web

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
)

const (
	secretHeader = "Orkas-Secret"
	pagePolicy   = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; frame-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
	signedOut = "You are not signed in. Open the newest link that orkas has printed in its terminal: each link works once."
)

// gate lets only the user in. A token, which works once, is exchanged for a cookie and a
// secret. Browsers send the cookie to every port of the host, so it opens only the page's own
// files. The API needs the secret too, which is in no response but the one to the token.
type gate struct {
	host, cookieName string
	cookie, secret   string
	invite           func(url string)
	inside           http.Handler

	mu    sync.Mutex
	token string
}

func newGate(host string, invite func(url string), inside http.Handler) *gate {
	_, port, _ := strings.Cut(host, ":")
	// Browsers leave the default port out of Host and Origin.
	g := &gate{host: strings.TrimSuffix(host, ":80"), cookieName: "orkas_" + port, cookie: rand.Text(), secret: rand.Text(), invite: invite, inside: inside}
	g.renew()
	return g
}

func (g *gate) renew() {
	g.token = rand.Text()
	g.invite("http://" + g.host + "/?token=" + g.token)
}

func (g *gate) spend(token string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	valid := same(token, g.token)
	if valid {
		g.renew()
	}
	return valid
}

func same(given, want string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(want)) == 1
}

func protect(w http.ResponseWriter) {
	for name, value := range map[string]string{
		"Content-Security-Policy": pagePolicy, "Referrer-Policy": "no-referrer", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff",
		"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin", "X-DNS-Prefetch-Control": "off",
	} {
		w.Header().Set(name, value)
	}
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	protect(w)
	// A page on another port can set a cookie of the same name.
	known := slices.ContainsFunc(r.CookiesNamed(g.cookieName), func(c *http.Cookie) bool { return same(c.Value, g.cookie) })
	origin, api := r.Header.Get("Origin"), strings.HasPrefix(r.URL.Path, "/api/")
	switch {
	case r.Host != g.host, origin != "" && origin != "http://"+g.host:
		refuse(w, http.StatusForbidden, "this page is served only to itself, at http://"+g.host)
	case r.Method == http.MethodGet && r.URL.Path == "/" && g.spend(r.URL.Query().Get("token")):
		http.SetCookie(w, &http.Cookie{Name: g.cookieName, Value: g.cookie, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
		_ = shell(w, g.secret) // the browser may have gone
	case api && (!known || !same(r.Header.Get(secretHeader), g.secret)):
		refuse(w, http.StatusUnauthorized, signedOut)
	case !known:
		http.Error(w, signedOut, http.StatusUnauthorized)
	default:
		g.inside.ServeHTTP(w, r)
	}
}

func shell(w http.ResponseWriter, secret string, tags ...string) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, err := fmt.Fprintf(w, `<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Orkas</title>
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<meta name="orkas-secret" content="%s">%s
<link rel="icon" href="/assets/icon.svg"><link rel="stylesheet" href="/assets/page.css">
<script type="module" src="/assets/page.js"></script>
<body></body></html>
`, secret, strings.Join(tags, ""))
	return err
}
