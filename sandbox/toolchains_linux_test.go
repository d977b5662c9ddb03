package sandbox

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func (w *world) write(files map[string]string) {
	for name, content := range files {
		must(w, os.MkdirAll(filepath.Dir(w.work+"/"+name), 0o755))
		must(w, os.WriteFile(w.work+"/"+name, []byte(content), 0o644))
	}
}

func need(t *testing.T, program string, args ...string) string {
	output, err := exec.Command(program, args...).Output()
	if err != nil {
		t.Skipf("%s does not run here: %v", program, err)
	}
	return strings.TrimSpace(string(output))
}

func TestGoTestWithACachedModuleAndALoopbackServer(t *testing.T) {
	// Granting a build cache spares each run from compiling the standard library.
	builds := need(t, "go", "env", "GOCACHE")
	if !filepath.IsAbs(builds) {
		builds = filepath.Join(os.TempDir(), fmt.Sprint("orkas-test-builds-", os.Geteuid()))
	}
	must(t, os.MkdirAll(builds, 0o700))
	var archive bytes.Buffer
	module := zip.NewWriter(&archive)
	file, _ := module.Create("example.com/dep@v1.0.0/dep.go")
	_, _ = file.Write([]byte("package dep\nconst Address = \"127.0.0.1:0\"\n"))
	must(t, module.Close())
	onEach(t, func(_ *testing.T, w *world) {
		w.terms.Grants = append(w.terms.Grants, Grant{Path: realPath(builds)})
		w.environ = append(w.environ, "GOCACHE="+builds, "GOPROXY=off", "GOSUMDB=off", "GOTOOLCHAIN=local", "CGO_ENABLED=0")
		w.write(map[string]string{
			"../proxy/example.com/dep/@v/v1.0.0.zip": archive.String(), "../proxy/example.com/dep/@v/v1.0.0.mod": "module example.com/dep\n",
			"../proxy/example.com/dep/@v/v1.0.0.info": `{"Version":"v1.0.0"}`, "go.mod": "module m\ngo 1.22\nrequire example.com/dep v1.0.0\n",
			"m_test.go": `package m
import ("net"; "testing"; "example.com/dep")
func TestBuild(t *testing.T) { t.TempDir() }
func TestServer(t *testing.T) {
	l, err := net.Listen("tcp", dep.Address)
	if err == nil { _, err = net.Dial("tcp", l.Addr().String()) }
	if err != nil { t.Fatal(err) }
}`,
		})
		w.outside("GOPROXY=file://" + w.root + "/proxy go mod tidy; rm -r ../proxy")
		x := w.turn()
		x.can("go test -vet=off -c -o m.test . && ./m.test -test.run Build")
		x.expect(true, Access{Network: w.mechanism == Landlock}, "./m.test")
		if w.mechanism == Namespaces {
			x.can("go test -vet=off .")
		}
	})
}

func TestNpmTest(t *testing.T) {
	need(t, "node", "--version")
	onEach(t, func(_ *testing.T, w *world) {
		w.write(map[string]string{
			"package.json": `{"scripts":{"test":"node --test a.test.js"}}`, ".npmrc": "update-notifier=false",
			"a.test.js": `require("node:test")("writes", () => require("fs").mkdtempSync(require("os").tmpdir() + "/a"))`,
		})
		w.turn().can("npm test | grep 'pass 1'")
	})
}

func TestPytest(t *testing.T) {
	python := need(t, "python3", "-c", "import pytest, sys; print(sys.executable)")
	onEach(t, func(_ *testing.T, w *world) {
		w.write(map[string]string{"test_a.py": `import multiprocessing
def test_a(tmp_path):
    (tmp_path / "f").write_text("x")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map(abs, [-1]) == [1]
`})
		w.turn().can(python + " -m pytest -q | grep '1 passed'")
	})
}

func TestCachesBelongToTheWorkspace(t *testing.T) {
	onEach(t, func(_ *testing.T, w *world) {
		lay(w, w.root, "user/.npm/old", "user/.cargo/registry/old", "user/.cargo/credentials.toml")
		first := w.turn()
		first.can("mkdir -p $npm_config_cache && echo x > $npm_config_cache/new && echo x > $npm_config_cache/old", "cat $CARGO_HOME/registry/old")
		first.cannot("cat $CARGO_HOME/credentials.toml", "grep -rs 'in user/.cargo/credentials' "+w.root+"/orkas")
		first.Close()
		w.outside("test ! -e ~/.npm/new; grep -q user ~/.npm/old")
		w.turn().can("cat $npm_config_cache/new")
		w.terms.Workspace = w.root + "/other"
		w.turn().cannot("cat $npm_config_cache/new")
	})
}
