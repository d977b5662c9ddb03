package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orkas/internal/home"
)

func TestWithString(t *testing.T) {
	for _, c := range []struct{ text, key, want string }{
		{"", "model", "model = \"v\"\n"},
		{"# a\nmodel = 'old' # b\n", "model", "# a\nmodel = \"v\" # b\n"},
		{"[web]\r\nmodel = 'x'\r\n", "model", "model = \"v\"\r\n[web]\r\nmodel = 'x'\r\n"},
		{"[providers.a] # c", "providers a base_url", "[providers.a] # c\nbase_url = \"v\"\n"},
		{"providers.a.base_url = \"\"\"x\"\"\"\n", "providers a base_url", "providers.a.base_url = \"v\"\n"},
		{"# c\n", "providers a.b base_url", "# c\n\n[providers.\"a.b\"]\nbase_url = \"v\"\n"},
	} {
		if got := WithString(c.text, "v", strings.Fields(c.key)...); got != c.want {
			t.Errorf("%q with %s: got %q, want %q", c.text, c.key, got, c.want)
		}
	}
}

func TestSaveKeepsALinkAndRefusesAFault(t *testing.T) {
	dir, target := home.Home(t.TempDir()), filepath.Join(t.TempDir(), "mine.toml")
	if err := os.WriteFile(target, nil, 0o600); err != nil {
		t.Fatal(err)
	} else if err := os.Symlink(target, filepath.Join(string(dir), fileName)); err != nil {
		t.Fatal(err)
	} else if err := Save(dir, `model = "a/b"`); err != nil {
		t.Fatal(err)
	}
	err := Save(dir, `model = "b"`)
	if text, _ := os.ReadFile(target); string(text) != `model = "a/b"` || err == nil || !strings.HasPrefix(err.Error(), "config.toml:1: ") {
		t.Errorf("the file has %q after %v", text, err)
	}
}
