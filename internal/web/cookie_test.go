package web

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestGateIgnoresAnotherPortsCookie(t *testing.T) {
	g := newGate("127.0.0.1:4000", func(string) {}, (&server{}).routes())
	for cookies, want := range map[string]int{"orkas_4000=x; orkas_4000=" + g.cookie: 200, "orkas_4000=x; orkas_4000=y": 401} {
		r, w := httptest.NewRequest(http.MethodGet, "http://127.0.0.1:4000/", nil), httptest.NewRecorder()
		r.Header.Set("Cookie", cookies)
		if g.ServeHTTP(w, r); w.Code != want {
			t.Errorf("%s: got %d, want %d", cookies, w.Code, want)
		}
	}
}
