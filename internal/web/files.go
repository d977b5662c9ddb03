package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/documents"
	"orkas/internal/home"
	"orkas/sandbox"
)

const (
	maxFrameBytes = 16 << 20
	maxTextBytes  = 1 << 20
	// framePolicy gives produced HTML an origin of its own, and nothing that is not in the file.
	framePolicy = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " +
		"img-src data: blob:; font-src data:; media-src data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)

func (s *server) policy(workspace string, readable ...string) (*sandbox.Policy, error) {
	terms, err := config.Confinement(s.Home, s.Environ, workspace)
	if err != nil {
		return nil, err
	}
	terms.Readable = readable
	return sandbox.NewPolicy(terms)
}

// open opens a file if the conversation's agents could.
func (s *server) open(r *http.Request, path string) (*os.File, error) {
	listing, err := s.client.Find(r.Context(), control.Query{ID: r.PathValue("id")})
	if err != nil {
		return nil, err
	}
	path = s.Home.Attached(listing.ID, path)
	if name, dropped := home.Dropped(path); listing.Workspace == "" && dropped {
		return os.OpenInRoot(s.Home.Attachments(listing.ID), name)
	} else if listing.Workspace == "" {
		return nil, fmt.Errorf("%s is on the device where this conversation ran", path)
	}
	policy, err := s.policy(listing.Workspace, s.Home.Attachments(listing.ID))
	if err != nil {
		return nil, err
	} else if reason := policy.Guard(path, false); reason != "" {
		return nil, fmt.Errorf("%s is not shown: %s", path, reason)
	}
	return policy.Open(path)
}

func (s *server) file(w http.ResponseWriter, r *http.Request) error {
	file, err := s.open(r, r.FormValue("path"))
	if err != nil {
		return err
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

type excerpt struct {
	Kind documents.Kind `json:"kind"`
	Text string         `json:"text"`
	// Cut is set if the text goes on.
	Cut bool `json:"cut"`
}

// text returns the start of a file as agents read it, be it a PDF or an Office document.
func (s *server) text(r *http.Request) (none excerpt, _ error) {
	file, err := s.open(r, r.FormValue("path"))
	if err != nil {
		return none, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return none, err
	}
	document, err := documents.Reader{CacheDir: s.Home.Cache()}.Open(r.Context(), file, info.Size(), info.Name())
	if err != nil || document.Kind == documents.Image {
		return excerpt{Kind: document.Kind}, err
	}
	text, err := io.ReadAll(io.LimitReader(document.Text, maxTextBytes+1))
	return excerpt{document.Kind, events.Clip(string(text), maxTextBytes), len(text) > maxTextBytes}, err
}

type framing struct {
	Path    string
	Scripts bool
}

// prepareFrame returns a URL that serves a file once, since a frame cannot send the secret.
func (s *server) prepareFrame(r *http.Request, want framing) (url string, _ error) {
	file, err := s.open(r, want.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFrameBytes+1))
	if err != nil {
		return "", err
	} else if len(content) > maxFrameBytes {
		return "", fmt.Errorf("%s is larger than %d MiB, which is the most that is previewed: download it", want.Path, maxFrameBytes>>20)
	}
	if !want.Scripts {
		content = inert(content)
	}
	ticket := rand.Text()
	s.frames.Store(ticket, content)
	time.AfterFunc(time.Minute, func() { s.frames.Delete(ticket) })
	return "/frame/" + ticket, nil
}

func (s *server) frame(w http.ResponseWriter, r *http.Request) error {
	content, ok := s.frames.LoadAndDelete(r.PathValue("ticket"))
	if !ok {
		return errors.New("this preview has been shown: open the file again")
	}
	w.Header().Set("Content-Security-Policy", framePolicy)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, err := w.Write(content.([]byte))
	return err
}
