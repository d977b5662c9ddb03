//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// answerToFlood returns the status and the body of a request's answer. Unlike an http.Client, it reads on when the server has stopped taking the request.
func answerToFlood(r *http.Request) string {
	conn, err := net.Dial("tcp", r.URL.Host)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	go func() { _ = r.Write(conn) }()
	response, err := http.ReadResponse(bufio.NewReader(conn), r)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s\n%s", response.StatusCode, body, response.Header.Get("Set-Cookie"))
}

// pocket is a phone, which reaches a desktop as if through a tunnel.
type pocket struct {
	desktop *terminal
	door    string
	headers http.Header
}

func newPocket(t *testing.T) pocket {
	p := pocket{desktop: newTerminal(t, "when hello\nsay Hello."), headers: http.Header{}}
	p.desktop.keepsItsHost()
	ui := p.desktop.start("ui", "--no-open", "--remote", "--remote-listen", "127.0.0.1:0", "--remote-url", "desk.test")
	for p.door == "" {
		_, rest, _ := strings.Cut(surely(ui.stderr.ReadString('\n')), "served on ")
		p.door, _, _ = strings.Cut(rest, ". ")
	}
	return p
}

func (p pocket) asks(want, method, path string, body io.Reader) string {
	p.desktop.t.Helper()
	r := surely(http.NewRequest(method, "http://"+p.door+path, body))
	r.Header = p.headers.Clone()
	got := answerToFlood(r)
	if !regexp.MustCompile(want).MatchString(got) {
		p.desktop.t.Fatalf("%s: want %q, got %.500s", path, want, got)
	}
	return got
}

func (p pocket) link() string {
	return strings.TrimPrefix(p.desktop.run("phone", "pair"), "https://desk.test")
}

// pairs returns a further phone.
func (p pocket) pairs(link string) pocket {
	pass := regexp.MustCompile(`(?s)orkas-secret" content="(\w+).*\n(__Host[^;]+)`).FindStringSubmatch(p.asks("^200", http.MethodGet, link, nil))
	p.headers = http.Header{"Orkas-Secret": {pass[1]}, "Cookie": {pass[2]}}
	return p
}

func TestLimitPhonePairings(t *testing.T) {
	t.Parallel()
	p := newPocket(t)
	first := p.pairs(p.link())
	for range 49 {
		p.pairs(p.link())
	}
	link := p.link()
	p.asks("50 phones are paired already: revoke one", http.MethodGet, link, nil)
	p.desktop.run("phone", "revoke", jsonField(p.desktop.run("phone", "list", "--json"), "id")[49])
	p.pairs(link)
	first.asks("^200", http.MethodGet, "/api/settings", nil)
}

func TestLimitPhoneRequests(t *testing.T) {
	t.Parallel()
	stranger := newPocket(t)
	p := stranger.pairs(stranger.link())
	const one = "/api/conversations/abcdefghijkl"
	stranger.asks("not paired", http.MethodPost, one+"/send", floodOf(" "))
	stranger.asks("^431", http.MethodGet, "/?token="+strings.Repeat("a", 2<<20), nil)
	p.asks("^4.*(too large|larger than)", http.MethodPost, one+"/send", io.MultiReader(strings.NewReader(`{"text":"`), floodOf("a")))
	p.asks("larger than 256 MiB", http.MethodPost, one+"/attachments?name=endless", floodOf("a"))
	if left, _ := filepath.Glob(filepath.Join(p.desktop.home, "attachments/*/*")); len(left) > 0 {
		t.Errorf("the upload left %v", left)
	}
	p.asks("^200", http.MethodPost, one+"/send", strings.NewReader(fmt.Sprintf(`{"text":"hello","workspace":%q}`, p.desktop.dir)))
}
