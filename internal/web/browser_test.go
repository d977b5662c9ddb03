//go:build browser

package web

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"orkas/internal/scripted"
)

var suite = flag.String("suite", "page", "the file of web/test to run: page or bench")

// TestInChromium plays the model's part for the tests in web/test, which drive bin/orkas.
func TestInChromium(t *testing.T) {
	script, err := os.ReadFile("../../web/test/model.txt")
	if err != nil {
		t.Fatal(err)
	}
	model, err := scripted.Start(string(script))
	if err != nil {
		t.Fatal(err)
	}
	holds := http.NewServeMux()
	holds.HandleFunc("POST /release/{hold}", func(_ http.ResponseWriter, r *http.Request) { model.Release(r.PathValue("hold")) })
	release := httptest.NewServer(holds)
	defer release.Close()
	built := filepath.Join("node_modules", ".cache", *suite+".mjs")
	for _, words := range [][]string{
		{"npx", "esbuild", "test/" + *suite + ".ts", "--bundle", "--packages=external", "--platform=node", "--format=esm", "--sourcemap=inline", "--log-level=warning", "--outfile=" + built},
		{"node", "--enable-source-maps", "--test-reporter=spec", built},
	} {
		cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = "../../web", os.Stdout, os.Stderr
		cmd.Env = append(os.Environ(), "MODEL_URL="+model.URL, "RELEASE_URL="+release.URL)
		if err := cmd.Run(); err != nil {
			t.Errorf("%s: %v", words[0], err)
		}
	}
	if err := model.Close(); err != nil {
		t.Error(err)
	}
}
