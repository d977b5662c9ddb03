package web

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orkas/events"
	"orkas/internal/home"
)

func TestOnlyAConversationsOwnUploadsCanBeDetached(t *testing.T) {
	s := &server{Options: Options{Home: home.Home(t.TempDir())}}
	id := events.NewID()
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/?name=kept.txt", strings.NewReader("kept"))
	r.SetPathValue("id", id)
	kept, err := s.upload(r)
	if err != nil {
		t.Fatal(err)
	}
	other := events.NewID()
	r.SetPathValue("id", other)
	own := s.Home.Attachments(other)
	for _, path := range []string{"", kept, own, filepath.Join(own, "x"), own + "/../x", own + "/./x", own + "/../" + id + "/x"} {
		if s.detach(r, struct{ Path string }{path}) == nil {
			t.Errorf("%q was accepted", path)
		}
	}
	s.sweep(t.Context())
	if _, err := os.Stat(kept); err != nil {
		t.Error(err)
	}
}
