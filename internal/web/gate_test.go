package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestGate(t *testing.T) {
	const origin = "http://127.0.0.1:4000"
	var links []string
	routes := (&server{}).routes()
	g := newGate("127.0.0.1:4000", func(url string) { links = append(links, url) }, routes)
	get := func(url string, headers ...string) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(http.MethodGet, url, nil), httptest.NewRecorder()
		for i := 0; i < len(headers); i += 2 {
			r.Header.Set(headers[i], headers[i+1])
		}
		g.ServeHTTP(w, r)
		return w
	}
	signIn := get(links[0])
	set, err := http.ParseSetCookie(signIn.Header().Get("Set-Cookie"))
	if err != nil || !set.HttpOnly || set.SameSite != http.SameSiteStrictMode || !strings.Contains(signIn.Body.String(), g.secret) || len(links) != 2 {
		t.Fatalf("signing in gave %v (%v), and the links are %v", set, err, links)
	}
	cookie, api := set.Name+"="+set.Value, origin+"/api/stream"
	for name, c := range map[string]struct {
		answer *httptest.ResponseRecorder
		want   int
	}{
		"nothing":                 {get(origin + "/"), 401},
		"an empty token":          {get(origin + "/?token="), 401},
		"a used link":             {get(links[0]), 401},
		"a used link, signed in":  {get(links[0], "Cookie", cookie), 200},
		"a script without cookie": {get(origin + "/assets/page.js"), 401},
		"a script":                {get(origin+"/assets/page.js", "Cookie", cookie), 200},
		"only the cookie":         {get(api, "Cookie", cookie), 401},
		"the cookie as secret":    {get(api, "Cookie", cookie, secretHeader, set.Value), 401},
		"only the secret":         {get(api, secretHeader, g.secret), 401},
		"an escaped path":         {get(origin+"/%61pi/stream", "Cookie", cookie), 401},
		"a roundabout path":       {get(origin+"/assets/../api/stream", "Cookie", cookie), 307},
		"both, and no id":         {get(api, "Cookie", cookie, secretHeader, g.secret, "Origin", origin), 400},
		"another port's page":     {get(api, "Cookie", cookie, secretHeader, g.secret, "Origin", "http://127.0.0.1:4001"), 403},
		"a sandboxed frame":       {get(api, "Cookie", cookie, secretHeader, g.secret, "Origin", "null"), 403},
		"another name":            {get(strings.Replace(links[1], "127.0.0.1", "example.org", 1)), 403},
		"a frame without ticket":  {get(origin+"/frame/x", "Cookie", cookie), 400},
	} {
		if c.answer.Code != c.want {
			t.Errorf("%s: got %d, want %d", name, c.answer.Code, c.want)
		}
		if strings.Contains(fmt.Sprint(c.answer.Header(), c.answer.Body), g.secret) || c.answer.Header().Get("Content-Security-Policy") != pagePolicy {
			t.Errorf("%s: the answer has the secret, or lacks the policy", name)
		}
	}
	if code := get(links[1]).Code; code != 200 {
		t.Errorf("the next link gave %d", code)
	}
}
