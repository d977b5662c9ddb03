package web

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"orkas/internal/phone"
)

const (
	// recheckPeriod is how soon a request that is under way notices that its phone was revoked.
	recheckPeriod = 250 * time.Millisecond
	// cookieSeconds is the longest that browsers keep one. Each visit renews it.
	cookieSeconds = 400 * 24 * 60 * 60
	unpaired      = "This device is not paired. Scan a new code from Settings, Phone on the desktop, or from `orkas phone pair`."
)

// servePhones serves until the server ends, if there is a door for phones.
func (s *server) servePhones() {
	if s.Door == nil {
		return
	}
	web := &http.Server{
		Handler:     &phoneGate{door: s.Door, book: phone.Open(s.Home), inside: s.routesForPhones()},
		BaseContext: func(net.Listener) context.Context { return s.life }, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: log.New(io.Discard, "", 0), // a phone breaks off each handshake until its user has accepted the certificate
	}
	context.AfterFunc(s.life, func() { _ = web.Close() })
	_ = web.Serve(s.Door) // it ends only by being closed
}

// phoneGate is gate for paired phones: each has a cookie and a secret of its own, which outlast the server.
type phoneGate struct {
	door   *phone.Door
	book   phone.Book
	inside http.Handler
}

func (g *phoneGate) cookieName() string { return "__Host-orkas" + g.door.Origin.Port() }

func (g *phoneGate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	protect(w)
	w.Header().Set("X-Accel-Buffering", "no") // nginx would hold the stream back
	pass := phone.Pass{Secret: r.Header.Get(secretHeader)}
	if cookie, err := r.Cookie(g.cookieName()); err == nil {
		pass.Cookie = cookie.Value
	}
	known, whole := g.book.Admits(pass)
	own, origin := g.door.Origin, r.Header.Get("Origin")
	switch {
	case !g.door.IsNamed(r.Host), origin != "" && origin != own.String():
		refuse(w, http.StatusForbidden, "this page is served only to itself, at "+own.String())
	case r.Method == http.MethodGet && r.URL.Path == "/":
		g.welcome(w, r, pass, known)
	case whole:
		g.escort(w, r, pass)
	case known && !strings.HasPrefix(r.URL.Path, "/api/"):
		g.inside.ServeHTTP(w, r)
	default:
		refuse(w, http.StatusUnauthorized, unpaired)
	}
}

// welcome serves the page, and pairs the phone if it brings a token.
func (g *phoneGate) welcome(w http.ResponseWriter, r *http.Request, pass phone.Pass, known bool) {
	handed, refusal := "", unpaired
	if token := r.URL.Query().Get("token"); token != "" {
		if fresh, err := g.book.Pair(token, r.UserAgent(), pass); err == nil {
			pass, handed, known = fresh, fresh.Secret, true
		} else {
			refusal = "Not paired: " + err.Error() + "."
		}
	}
	if !known {
		http.Error(w, refusal, http.StatusUnauthorized)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: g.cookieName(), Value: pass.Cookie, Path: "/", MaxAge: cookieSeconds, Secure: true, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	_ = shell(w, handed, `<meta name="orkas-phone">`) // the browser may have gone
}

// escort serves a request for as long as its phone stays paired.
func (g *phoneGate) escort(w http.ResponseWriter, r *http.Request, pass phone.Pass) {
	ctx, end := context.WithCancel(r.Context())
	watched := make(chan struct{})
	defer func() { end(); <-watched }()
	go func() {
		defer close(watched)
		for paired := true; paired; _, paired = g.book.Admits(pass) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(recheckPeriod):
			}
		}
		// A download or an upload does not watch its context.
		transfer := http.NewResponseController(w)
		_, _ = transfer.SetWriteDeadline(time.Now()), transfer.SetReadDeadline(time.Now())
		end()
	}()
	g.inside.ServeHTTP(w, r.WithContext(ctx))
}
