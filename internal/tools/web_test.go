package tools

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"orkas/internal/fetch"
)

// Every connection goes to the test's own server, whatever address is dialled.
func TestFetchingAsksForEachHostAndKeepsFromPrivateAddresses(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<h1>At %s</h1>", r.Host)
	}))
	defer server.Close()
	const refused = "is a private or link-local address"
	for url, want := range map[string]struct{ result, asked, dialled string }{
		"http://a.example/":                          {"# At a.example", "[fetch a.example]", "[93.184.216.34:80]"},
		"http://a.example/?to=http://b.example/":     {"# At b.example", "[fetch a.example fetch b.example]", "[93.184.216.34:80 93.184.216.34:80]"},
		"http://10.0.0.7/":                           {"# At 10.0.0.7", "[fetch 10.0.0.7]", "[10.0.0.7:80]"},
		"http://listed.example/":                     {"# At listed.example", "[]", "[10.0.0.7:80]"},
		"http://inner.example/":                      {refused, "[fetch inner.example]", "[]"},
		"http://a.example/?to=http://10.0.0.7/":      {refused, "[fetch a.example]", "[93.184.216.34:80]"},
		"http://a.example/?to=http://inner.example/": {refused, "[fetch a.example fetch inner.example]", "[93.184.216.34:80]"},
		"http://169.254.7.7/":                        {refused, "[]", "[]"},
		"http://[::ffff:169.254.7.7]/":               {refused, "[]", "[]"},
	} {
		b, dialled := newBench(t, ""), []string{}
		b.AllowedHosts = []string{"listed.example"}
		b.Web = fetch.Client{
			Resolve: func(_ context.Context, _, host string) ([]netip.Addr, error) {
				if len(host) > len("a.example") {
					return []netip.Addr{netip.MustParseAddr("10.0.0.7")}, nil
				}
				return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
			},
			Dial: func(_ context.Context, _, address string) (net.Conn, error) {
				dialled = append(dialled, address)
				return net.Dial("tcp", server.Listener.Addr().String())
			},
		}
		got := b.call("web_fetch", fmt.Sprintf(`{"url":%q}`, url))
		if !strings.Contains(got, want.result) || fmt.Sprint(*b.asked) != want.asked || fmt.Sprint(dialled) != want.dialled {
			t.Errorf("%s: asked %v and dialled %v: %s", url, *b.asked, dialled, got)
		}
	}
}
