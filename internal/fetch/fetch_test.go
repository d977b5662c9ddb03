package fetch

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

const publicAddress = "203.0.113.7"

// web is a made-up network. Whatever address is dialled, only the test's own server is reached.
type web struct {
	Client
	mu      sync.Mutex
	dialled []string
}

func newWeb(t *testing.T, names map[string]string, handler http.HandlerFunc) *web {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	w := &web{}
	w.Resolve = func(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
		if names[host] == "none" {
			return nil, errors.New("no such host")
		}
		for address := range strings.FieldsSeq(names[host]) {
			addresses = append(addresses, netip.MustParseAddr(address))
		}
		if addresses == nil {
			addresses = append(addresses, netip.MustParseAddr(publicAddress))
		}
		return addresses, nil
	}
	w.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		w.mu.Lock()
		w.dialled = append(w.dialled, address)
		w.mu.Unlock()
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	return w
}

func all(permission Permission) func(string) Permission {
	return func(string) Permission { return permission }
}

// redirecting follows ?to=, and otherwise says what it was asked for.
func redirecting(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
		return
	}
	fmt.Fprint(w, r.Host, " ", r.RequestURI)
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("want an error with %q, got %v", part, err)
	}
}

func TestHost(t *testing.T) {
	for address, want := range map[string]string{
		" HTTPS://Example.ORG.:8443/a \r\n": "example.org", "http://Bücher.example/": "xn--bcher-kva.example",
		"http://a_b.r3--x.example": "a_b.r3--x.example", "http://[0:0::1]:80": "::1", "http://１２７。０。０。１/": "127.0.0.1",
		"http://a@example.org": "", "http://example.org\\@a": "", "file:///etc/passwd": "", "example.org": "", "http://:80": "",
		"http://2130706433": "", "http://0x7f.1": "", "http://0x7f000001": "", "http://010.0.0.1": "", "http://127.1": "",
		"http://a.example:99999": "", "http://a／b.example": "", "http://.": "", "http://a/" + strings.Repeat("x", maxURLBytes): "",
	} {
		if got, err := Host(address); got != want || (err != nil) != (want == "") {
			t.Errorf("%.40q: got %q, %v", address, got, err)
		}
	}
	for host, want := range map[string]bool{
		"localhost": true, "a.localhost": true, "fe80::1%eth0": true, "localhost.example": false, publicAddress: false,
		"2001:db8::1": false, "64:ff9b::cb00:7107": false, "2002:cb00:7107::": false, "100.128.0.1": false, "172.32.0.1": false,
	} {
		if Private(host) != want {
			t.Errorf("Private(%s) is not %t", host, want)
		}
	}
}

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	for address := range strings.FieldsSeq(`127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0
		0.1.2.3 224.0.0.1 255.255.255.255 198.18.0.1 192.0.0.8 :: ::1 fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
		::ffff:0:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1`) {
		w := newWeb(t, map[string]string{"inner.example": address, "mixed.example": publicAddress + " " + address}, redirecting)
		for _, target := range []string{"http://" + net.JoinHostPort(address, "81"), "http://inner.example:81", "https://mixed.example:81"} {
			for _, start := range []string{target, "http://a.example/?to=" + url.QueryEscape(target)} {
				_, err := w.Page(t.Context(), start, all(AllowedPublic))
				if refused, ok := errors.AsType[*PrivateError](err); !ok || refused.Address != netip.MustParseAddr(address).Unmap() {
					t.Errorf("%s as %s: %v", start, address, err)
				}
			}
		}
		if got := slices.Compact(w.dialled); !slices.Equal(got, []string{publicAddress + ":80"}) {
			t.Errorf("%s: dialled %v", address, got)
		}
	}
}

func TestPermissionIsForOneHost(t *testing.T) {
	w := newWeb(t, map[string]string{"wiki.example": "10.0.0.1", "other.example": "10.0.0.1"}, redirecting)
	granted := map[string]Permission{"wiki.example": AllowedPrivate, "other.example": AllowedPublic}
	allowed := func(host string) Permission { return granted[host] }
	page, err := w.Page(t.Context(), "http://WIKI.example./?to="+url.QueryEscape("/b?c=d e"), allowed)
	if err != nil || page.Text != "wiki.example /b?c=d%20e" || page.URL != "http://wiki.example/b?c=d%20e" {
		t.Errorf("%+v, %v", page, err)
	}
	_, err = w.Page(t.Context(), "http://wiki.example/?to=//other.example", allowed)
	wantError(t, err, "other.example leads to the private address 10.0.0.1")
	_, err = w.Page(t.Context(), "http://wiki.example/?to=//New.example/x", allowed)
	if refused, ok := errors.AsType[*NotAllowedError](err); !ok || *refused != (NotAllowedError{"http://new.example/x", "new.example"}) {
		t.Error(err)
	}
	for _, to := range []string{"file:///etc/passwd", "//me@wiki.example"} {
		_, err = w.Page(t.Context(), "http://wiki.example/?to="+to, allowed)
		wantError(t, err, "cannot be fetched")
	}
	if got := slices.Compact(w.dialled); !slices.Equal(got, []string{"10.0.0.1:80"}) {
		t.Errorf("dialled %v", got)
	}
}

func TestANameThatChangesItsAddressIsCheckedAgain(t *testing.T) {
	w := newWeb(t, nil, redirecting)
	answer := publicAddress
	w.Resolve = func(context.Context, string, string) ([]netip.Addr, error) {
		defer func() { answer = "10.0.0.1" }()
		return []netip.Addr{netip.MustParseAddr(answer)}, nil
	}
	_, err := w.Page(t.Context(), "http://a.example/?to=/b", all(AllowedPublic))
	if wantError(t, err, "private address"); !slices.Equal(w.dialled, []string{publicAddress + ":80"}) {
		t.Errorf("dialled %v", w.dialled)
	}
}

func TestASilentAddressIsPassedOver(t *testing.T) {
	w := newWeb(t, map[string]string{"a.example": "2001:db8::1 " + publicAddress}, redirecting)
	dial := w.Dial
	w.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address[0] == '[' {
			<-ctx.Done()
		}
		return dial(ctx, network, address)
	}
	if _, err := w.Page(t.Context(), "http://a.example", all(AllowedPublic)); err != nil {
		t.Error(err)
	}
}

func TestProxy(t *testing.T) {
	w := newWeb(t, map[string]string{"inner.example": "10.0.0.1", "far.example": "none"}, redirecting)
	w.Proxy = func(*url.URL) (*url.URL, error) { return url.Parse("http://proxy.example:3128") }
	for _, host := range []string{"inner.example", "far.example", "localhost", "10.0.0.1"} {
		_, err := w.Page(t.Context(), "http://"+host, all(AllowedPublic))
		if _, ok := errors.AsType[*PrivateError](err); !ok || len(w.dialled) > 0 {
			t.Errorf("%s: %v, dialled %v", host, err, w.dialled)
		}
	}
	for host, permission := range map[string]Permission{"a.example": AllowedPublic, "far.example": AllowedPrivate} {
		if page, err := w.Page(t.Context(), "http://"+host+"/x", all(permission)); page.Text != host+" http://"+host+"/x" {
			t.Errorf("%+v, %v", page, err)
		}
	}
	if got := slices.Compact(w.dialled); !slices.Equal(got, []string{"proxy.example:3128"}) {
		t.Errorf("dialled %v", got)
	}
}

func TestCertificatesAreCheckedAgainstTheName(t *testing.T) {
	names := make(chan string, 1)
	server := httptest.NewUnstartedServer(http.HandlerFunc(redirecting))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		names <- hello.ServerName
		return nil, nil
	}}
	server.StartTLS()
	defer server.Close()
	w := newWeb(t, nil, redirecting)
	w.Dial = func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	_, err := w.Page(t.Context(), "https://a.example", all(AllowedPublic))
	if wantError(t, err, "certificate"); <-names != "a.example" {
		t.Error("the server was not told the name")
	}
}

func TestContent(t *testing.T) {
	late := strings.Repeat("a", 2000)
	for _, c := range []struct{ contentType, body, text, data, err string }{
		{contentType: "application/json", body: `{"a":"<b>é"}`, text: `{"a":"<b>é"}`},
		{contentType: "text/markdown", body: "\uFEFF# a_b\n", text: "# a_b\n"},
		{contentType: "text/plain", body: late + "中文", text: late + "中文"},
		{contentType: "text/plain", body: "\xff\xfeh\x00i\x00", text: "hi"},
		{contentType: "text/plain", body: "caf\xe9!", text: "café!"},
		{contentType: "text/plain"},
		{contentType: "TEXT/HTML; Charset=GBK", body: "<p>\xd6\xd0\xce\xc4", text: "中文"},
		{contentType: "text/html", body: "<meta charset=tis-620><p>\xe4\xb7\xc2", text: "ไทย"},
		{body: "<!doctype html><h1>a</h1>", text: "# a"},
		{contentType: "application/octet-stream", body: "%PDF-1.7", data: "application/pdf"},
		{contentType: "image/png", body: "\x89PNG\r\n\x1a\n", data: "image/png"},
		{contentType: "application/zip", body: "PK\x03\x04", err: "binary file (application/zip)"},
		{contentType: "text/plain", body: "\x7fELF\x00", err: "binary file"},
		{contentType: "text/html", body: "<script>draw()</script>", err: "JavaScript"},
		{contentType: "text/html", body: strings.Repeat("<div>", 600), err: "512"},
	} {
		w := newWeb(t, nil, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			fmt.Fprint(w, c.body)
		})
		page, err := w.Page(t.Context(), "http://a.example", all(AllowedPublic))
		if c.err != "" {
			wantError(t, err, c.err)
		} else if err != nil || page.Text != c.text || c.data != "" && (page.MediaType != c.data || string(page.Data) != c.body) {
			t.Errorf("%.40q: %+v, %v", c.body, page, err)
		}
	}
}

func TestFailures(t *testing.T) {
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	w := newWeb(t, map[string]string{"gone.example": "none"}, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/cookie":
			if len(r.Cookies()) == 0 {
				w.Header().Set("Set-Cookie", "a=b")
				http.Redirect(w, r, "/cookie", http.StatusFound)
				return
			}
			http.Error(w, "no such\npage", http.StatusNotFound)
		case "/bomb":
			w.Header().Set("Content-Type", "text/plain")
			w.Header().Set("Content-Encoding", "gzip")
			packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			fmt.Fprint(packed, strings.Repeat("a", maxTextBytes+1))
			_ = packed.Close()
		case "/huge":
			w.Header().Set("Content-Length", fmt.Sprint(maxDocumentBytes+1))
			fmt.Fprint(w, "%PDF-", strings.Repeat(" ", sniffedBytes))
		case "/cut":
			w.Header().Set("Content-Length", "100")
		case "/brotli":
			w.Header().Set("Content-Encoding", "br")
		case "/slow":
			stop(errTimeLimit)
			<-r.Context().Done()
		}
	})
	for _, c := range [][2]string{
		{"a.example/loop", "more than 10 times"}, {"a.example/cookie", "404 Not Found: no such page"},
		{"a.example/bomb", "limit of 10 MiB"}, {"a.example/huge", "limit of 50 MiB"}, {"a.example/cut", "broke off"},
		{"a.example/brotli", `"br"`}, {"gone.example", "could not find"}, {"a.example/slow", errTimeLimit.Error()},
	} {
		_, err := w.Page(ctx, "http://"+c[0], all(AllowedPublic))
		wantError(t, err, c[1])
	}
}
