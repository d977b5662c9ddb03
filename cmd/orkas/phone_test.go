//go:build linux

package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestPhoneBehindATunnel speaks to `orkas ui --remote` as a tunnel on this machine would.
func TestPhoneBehindATunnel(t *testing.T) {
	t.Parallel()
	work := t.TempDir()
	orkas := func(args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		cmd.Env, cmd.Dir = environment(work, "http://127.0.0.1:1"), work
		return cmd
	}
	ui := orkas("ui", "--no-open", "--remote", "--remote-listen", "127.0.0.1:0", "--remote-url", "desk.test")
	notes, _ := ui.StderrPipe()
	if err := ui.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _, _ = ui.Process.Signal(os.Interrupt), ui.Wait(), stopHost(work) }()
	var shown string
	for lines := bufio.NewScanner(notes); !strings.Contains(shown, "served on") && lines.Scan(); {
		shown += lines.Text() + "\n"
	}
	found := regexp.MustCompile(`(?s)█.*https://desk\.test(/\?token=\w+).*served on (\S+)\. `).FindStringSubmatch(shown)
	if found == nil {
		t.Fatalf("it showed:\n%s", shown)
	}

	host, headers := "desk.test", http.Header{}
	expect := func(want int, route, body string) (answer io.Reader) {
		t.Helper()
		method, path, _ := strings.Cut(route, " ")
		r, _ := http.NewRequestWithContext(t.Context(), method, "http://"+found[2]+path, strings.NewReader(body))
		r.Host, r.Header = host, headers
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = response.Body.Close() })
		if response.StatusCode != want {
			t.Errorf("%s: got %d, want %d", route, response.StatusCode, want)
		}
		for _, cookie := range response.Cookies() {
			headers.Set("Cookie", cookie.Name+"="+cookie.Value)
		}
		return response.Body
	}
	read := func(answer io.Reader) string { text, _ := io.ReadAll(answer); return string(text) }
	const one = "/api/conversations/abcdefghijkl"

	expect(401, "GET /assets/page.js", "")
	secret := regexp.MustCompile(`orkas-secret" content="(\w+)`).FindStringSubmatch(read(expect(200, "GET "+found[1], "")))[1]
	cookie := headers.Get("Cookie")
	headers.Del("Cookie")
	expect(401, "GET "+found[1], "")
	headers.Set("Cookie", cookie)
	expect(401, "GET /api/settings", "")
	headers.Set("Orkas-Secret", secret)
	headers.Set("Origin", "https://other.test")
	expect(403, "GET /api/settings", "")
	headers.Set("Origin", "https://desk.test")
	host = "other.test"
	expect(403, "GET /api/settings", "")
	for _, host = range []string{found[2], strings.Replace(found[2], "127.0.0.1", "localhost", 1), "Desk.test:443"} {
		expect(200, "GET /api/settings", "")
	}

	if settings := read(expect(200, "GET /api/settings", "")); strings.Contains(settings, "OPENAI_API_KEY") || !strings.Contains(settings, "reviewer") {
		t.Errorf("the phone's settings are %s", settings)
	}
	for _, route := range []string{
		"PUT /api/config", "POST /api/providers", "POST /api/trial", "DELETE /api/keys", "PUT /api/grants", "PUT /api/agents", "GET /api/folders",
		"GET /api/phones", "POST /api/phones", "POST /api/schedules", "DELETE " + one, "POST " + one + "/undo", "POST " + one + "/rename",
	} {
		expect(403, route, "{}")
	}
	for _, order := range []string{`{"text":"x","workspace":"` + t.TempDir() + `"}`, `{"text":"x","attachments":["` + binary + `"]}`, `{"status":"allowed_always"}`} {
		if refusal := read(expect(400, "POST "+one+"/send", order)); !strings.Contains(refusal, "desktop") {
			t.Errorf("%s: %s", order, refusal)
		}
	}

	stream := expect(200, "GET /api/stream?conversation=abcdefghijkl", "")
	if output, err := orkas("phone", "revoke", "Browser").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	read(stream) // it ends
	expect(401, "GET /api/settings", "")
}
