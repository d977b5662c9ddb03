//go:build unix

package skills

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"orkas/skills/market"
	"orkas/skills/packs"
)

func (w *world) needs(command ...string) {
	if err := exec.Command(command[0], command[1:]...).Run(); err != nil {
		w.Skipf("%q: %v", command, err)
	}
}

func (w *world) prints(want, line string) {
	w.Helper()
	if output, err := exec.Command("sh", "-c", line).CombinedOutput(); strings.TrimSpace(string(output)) != want {
		w.Errorf("%s printed %q, %v", line, output, err)
	}
}

func TestDependenciesAreAskedOnceAndAFailureChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.needs("npm", "--version")
	w.write("tool/package.json", `{"name": "@a/zz-tool", "version": "1.0.0", "bin": "cli.js", "dependencies": {"word": "file:word"}}`)
	w.write("tool/word/package.json", `{"name": "word", "version": "1.0.0"}`)
	w.write("tool/word/index.js", `module.exports = "installed"`)
	w.write("tool/cli.js", `console.log(require("word"), process.argv[2])`)
	asked := 0
	store := packs.Store{Home: w.Home, Environ: append(w.environ(), "npm_config_offline=true", "npm_config_update_notifier=false"), Ask: func(packs.Package) packs.Consent {
		asked++
		return packs.Allowed
	}}
	_, err := store.Add(t.Context(), packs.Request{URL: w.commit("tool")})
	w.check(err)
	w.write("tool/README", "")
	w.commit("tool")
	before, moved, err := store.Update(t.Context(), "tool")
	if w.check(err); !moved || asked != 1 {
		t.Errorf("moved: %t, asked %d times", moved, asked)
	}
	w.write("tool/package.json", `{"name": "zz-tool", "bin": "cli.js", "dependencies": {"word": "file:word"}, "scripts": {"install": "exit 1"}}`)
	w.commit("tool")
	if _, _, err := store.Update(t.Context(), "tool"); err == nil || !strings.Contains(err.Error(), "nothing was changed") {
		t.Errorf("a failing installer gave %v", err)
	}
	if after, _ := store.List(); !reflect.DeepEqual(after, []packs.Package{before}) {
		t.Errorf("%+v became %+v", before, after)
	}
	w.prints("installed a b", store.Layout(before).Shims+"/zz-tool 'a b'")
}

func TestAScriptPrefersItsPackagesEnvironment(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.needs("python3", "-c", "import ensurepip")
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for name, text := range map[string]string{
		"word.py": `text = "installed"`, "word-1.dist-info/RECORD": "", "word-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: word\nVersion: 1\n",
		"word-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
	} {
		file, _ := archive.Create(name)
		_, _ = file.Write([]byte(text))
	}
	w.check(archive.Close())
	w.write("py/word-1-py3-none-any.whl", wheel.String())
	w.write("py/requirements.txt", "--no-index\n./word-1-py3-none-any.whl\n")
	w.write("py/SKILL.md", "Says a word.")
	w.write("py/say.py", "#!/usr/bin/python3\r\nimport word\r\nprint(word.text)\r\n")
	w.write("py/say.sh", "#!/bin/sh\r\nif true; then python -c 'import word; print(word.text)'; fi\r\n")
	store := packs.Store{Home: w.Home, Environ: append(os.Environ(), "PIP_NO_CACHE_DIR=1")}
	p, err := store.Add(t.Context(), packs.Request{URL: w.commit("py")})
	if _, absent := os.Stat(store.Layout(p).Venv); err != nil || absent == nil {
		t.Fatalf("without consent: %v, and the environment: %v", err, absent)
	}
	_, err = store.SetDependencies(t.Context(), "py", packs.Allowed)
	w.check(err)
	skill, err := Load(w.Sources).Find("py")
	w.check(err)
	for _, script := range []string{"say.py", "say.sh"} {
		line, err := skill.environment.Line(filepath.Join(skill.Dir(), script), nil)
		w.check(err)
		w.prints("installed", line)
	}
}

func TestMarketplaceShapes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, path := range []string{"plain/skills/.curated/a", "plain/skills/b", "index/skills/c", "index/skills/d", "index/plugins/e", "far/sub/skills/f"} {
		w.write(path+"/SKILL.md", "A skill.")
	}
	w.write("plain/team/agents/b.md", "---\ndescription: An agent.\n---")
	w.write("plain/shared.txt", "shared")
	w.write("secret", "secret")
	w.check(os.Symlink("../../shared.txt", w.root+"/plain/skills/b/inside"))
	w.check(os.Symlink(w.root+"/secret", w.root+"/plain/skills/b/outside"))
	w.write("index/.claude-plugin/marketplace.json", "\uFEFF"+`{"metadata": {"pluginRoot": "./plugins"}, "plugins": [
		{"name": "only-c", "source": "./", "strict": false, "skills": ["./skills/c"]},
		{"name": "e", "source": "e"},
		{"name": "far", "source": {"source": "git-subdir", "url": "ssh://far.invalid`+w.commit("far")+`", "path": "sub"}},
		{"name": "up", "source": "../.."},
		{"name": "listed-up", "source": "./", "skills": "../.."},
		{"name": "local", "source": {"source": "url", "url": "`+w.root+`/far"}}]}`)
	// This stands in for ssh: it runs git's command here.
	w.write("ssh", `eval "$2"`)
	store := market.Store{Home: w.Home, Environ: append(w.environ(), "GIT_SSH_COMMAND=sh "+w.root+"/ssh", "GIT_SSH_VARIANT=simple")}
	for _, dir := range []string{"plain", "index"} {
		_, err := store.Add(t.Context(), market.Request{URL: w.commit(dir)})
		w.check(err)
	}
	offers, err := store.Search("")
	w.check(err)
	var refused, names []string
	for _, offer := range offers {
		if _, err := store.Install(t.Context(), offer.Name); err != nil {
			refused = append(refused, offer.Name)
		}
	}
	c := Load(w.Sources)
	for _, row := range c.Rows("") {
		names = append(names, row.Name)
	}
	if slices.Sort(names); !slices.Equal(names, []string{"a", "b", "c", "e", "f"}) || !slices.Equal(refused, []string{"up", "listed-up", "local"}) {
		t.Fatalf("the skills are %q, and %q were refused", names, refused)
	}
	if b, _ := c.Find("b"); !slices.Equal(b.files(), []string{"inside"}) || c.Enlist(nil).Find("b") == nil {
		t.Errorf("b has the files %q, and the team is %q", b.files(), c.Enlist(nil).Names())
	}
}

func TestAnOversizedManifestIsRefusedUnread(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("py/SKILL.md", "A skill.")
	w.write("py/pyproject.toml", "a = "+strings.Repeat("[", 1<<20))
	_, err := packs.Store{Home: w.Home, Environ: w.environ()}.Add(t.Context(), packs.Request{URL: w.commit("py")})
	if err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("got %.200v", err)
	}
}
