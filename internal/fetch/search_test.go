package fetch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

const key = "secret-key"

func TestSearch(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.RequestURI + " " + r.Header.Get("X-Subscription-Token") {
		case "/sub/search?format=json&q=a+%26+b ":
			fmt.Fprint(w, `{"results":[{"title":"T","url":"https://a.example","content":"it's\nhere"}],"unresponsive_engines":[["x","timeout"]]}`)
		case "/web?count=10&q=a+%26+b&text_decorations=false " + key:
			fmt.Fprint(w, `{"type":"search","web":{"results":[{"title":"T","url":"https://a.example","description":"it&#x27;s here"}]}}`)
		default:
			http.Error(w, r.RequestURI, http.StatusNotFound)
		}
	}))
	defer server.Close()
	for _, engine := range []Engine{
		{Kind: SearXNG, URL: server.URL + "/sub/"}, {Kind: SearXNG, URL: server.URL + "/sub/search"},
		{Kind: Brave, URL: server.URL + "/web", Key: key + "\r\n"},
	} {
		if hits, err := Search(t.Context(), engine, "a & b"); !slices.Equal(hits, []Hit{{"T", "https://a.example", "it's here"}}) {
			t.Errorf("%s: %v, %v", engine.URL, hits, err)
		}
	}
}

func TestSearchWithoutHits(t *testing.T) {
	for _, c := range []struct {
		kind       string
		status     int
		body, want string
	}{
		{Brave, 200, `{"type":"search"}`, ""},
		{SearXNG, 200, `{"results":[]}`, ""},
		{SearXNG, 200, `{"results":[],"unresponsive_engines":[["x","CAPTCHA"]]}`, "CAPTCHA"},
		{SearXNG, 200, "<html>", "not searxng's JSON"},
		{Brave, 200, "{}", "not brave's JSON"},
		{SearXNG, 403, "", "search.formats"},
		{SearXNG, 429, "", "limiter"},
		{Brave, 401, key, "refused the key"},
		{Brave, 403, key, "refused the key"},
		{Brave, 422, `{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID"}}`, "refused the key"},
		{Brave, 429, "", "quota"},
		{Brave, 302, "", "redirects"},
		{Brave, 500, "bad " + key, "bad [key]"},
		{"other", 200, "", "use searxng or brave"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/"+key)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		hits, err := Search(t.Context(), Engine{Kind: c.kind, URL: server.URL, Key: key}, "a")
		server.Close()
		message := fmt.Sprint(err)
		if len(hits) > 0 || (err == nil) != (c.want == "") || !strings.Contains(message, c.want) || strings.Contains(message, key) {
			t.Errorf("%+v: %v, %v", c, hits, err)
		}
	}
}
