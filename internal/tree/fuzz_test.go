package tree

import (
	"slices"
	"strings"
	"testing"
)

func FuzzIgnoreRules(f *testing.F) {
	f.Add("*.log\n!/a/**/b/\n[[:alpha:]-z]\\ \n**", "a/x/b")
	f.Add("[!a-]?\r\n\\#a\na/**", "#a")
	f.Fuzz(func(t *testing.T, text, path string) {
		names := strings.Split(path, "/")
		if slices.Contains(names, "") {
			return
		}
		for _, p := range parsePatterns(text) {
			if p.matches(names, false) && !p.matches(names, true) {
				t.Errorf("a line of %q matches the file %q, and not such a folder", text, path)
			}
		}
		var escaped []byte
		for _, c := range []byte(path) {
			escaped = append(escaped, '\\', c)
		}
		if p, ok := parsePattern("/" + string(escaped)); !ok || !p.matches(names, false) || p.matches(append(names, "more"), false) {
			t.Errorf("%q, escaped, does not match itself alone", path)
		}
	})
}
