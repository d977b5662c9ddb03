//go:build browser

package web

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"orkas/internal/scripted"
)

var bench = flag.Bool("page-bench", false, "run web/test/bench.ts in place of the tests")

// TestInChromium runs each web/test/NAME.ts, which drives bin/orkas, and plays the model's part from NAME.txt.
func TestInChromium(t *testing.T) {
	if *bench {
		runSuite(t, "bench", "../../web/test/page.txt")
		return
	}
	paths, _ := filepath.Glob("../../web/test/*.txt")
	if len(paths) == 0 {
		t.Fatal("there is no suite in web/test")
	}
	for _, path := range paths {
		suite := strings.TrimSuffix(filepath.Base(path), ".txt")
		t.Run(suite, func(t *testing.T) { runSuite(t, suite, path) })
	}
}

func runSuite(t *testing.T, suite, scriptPath string) {
	script, err := os.ReadFile(scriptPath)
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
	built := filepath.Join("node_modules", ".cache", suite+".mjs")
	for _, words := range [][]string{
		{"npx", "esbuild", "test/" + suite + ".ts", "--bundle", "--packages=external", "--platform=node", "--format=esm", "--sourcemap=inline", "--log-level=warning", "--outfile=" + built},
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
