//go:build unix

package tree

import (
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var seed = flag.Uint64("seed", 1, "seed of the property test")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

func open(t *testing.T, dir string) *os.Root {
	t.Helper()
	root, err := os.OpenRoot(dir)
	must(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return root
}

func walked(t *testing.T, dir string, options Options) []string {
	t.Helper()
	var mu sync.Mutex
	var paths []string
	must(t, Walk(t.Context(), open(t, dir), options, func(e Entry) error {
		mu.Lock()
		defer mu.Unlock()
		paths = append(paths, e.Path)
		return nil
	}))
	slices.Sort(paths)
	return paths
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "core.ignoreCase=false", "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	must(t, err)
	return string(out)
}

func listedByGit(t *testing.T, dir, global string) []string {
	t.Helper()
	out := git(t, dir, "-c", "core.excludesFile="+global, "ls-files", "-coz", "--exclude-standard")
	return slices.Sorted(strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }))
}

// agreeWithGit puts each case in a folder of one repository.
func agreeWithGit(t *testing.T, cases []map[string]string) {
	t.Helper()
	dir := t.TempDir()
	git(t, dir, "init")
	for i, files := range cases {
		write(t, filepath.Join(dir, strconv.Itoa(i)), files)
	}
	got, want := walked(t, dir, Options{}), listedByGit(t, dir, "")
	for _, name := range slices.Concat(got, want) {
		_, ours := slices.BinarySearch(got, name)
		if _, gits := slices.BinarySearch(want, name); ours != gits {
			i, _ := strconv.Atoi(strings.Split(name, "/")[0])
			t.Fatalf("%q: walked %v, listed by git %v, in %q", name, ours, gits, cases[i])
		}
	}
}

func TestPatternsAgreeWithGit(t *testing.T) {
	var cases []map[string]string
	for _, rules := range []string{
		"b", "/b", "b/", "a/b", "a/b/", "a/*", "a/**", "a/**/", "**/c", "a/**/c", "**", "/**", "**/", "***/c", "a/**c", `a/**\/c`, `a\/b`,
		"*\n!*/\n!c", "a\n!a/b/c", "a/*\n!a/b", "#x", `\#x`, `\!x`, "!x", "x ", `x\ `, `x\  `, `x\\ `, `x\`, " x", "x\t", "/", "!", "//b", "a//b",
		"\uFEFFb\r\nx\r\n", "x\r", "?", "??", "é", "[é]", "[a-c]", "[!a-c]", "[^x]", "[]]", "[!]]", "[x-]", "[-x]", "[z-a]", "[b", "[]", `[\]]`,
		"[[:upper:]]", "[[:punct:]]*", "x[[:space:]]", "[[:nope:]x]", "[[:x]", "[[::]x]", "[b/]", "a[/]b", "[a-c-x]", `[A-\]]`,
		strings.Repeat("*a", 30) + "*b*",
	} {
		files := map[string]string{ignoreName: rules}
		for _, name := range []string{"a/b/c", "a/c", "a/x/b", "b", "c/a/b", "x", "X", "x ", `x\`, " x", "#x", "!x", "é", "]", "-", "[b", strings.Repeat("a", 100)} {
			files[name] = ""
		}
		cases = append(cases, files)
	}
	agreeWithGit(t, cases)
}

func TestRandomTreesAgreeWithGit(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	join := func(most int, separator string, from ...string) string {
		parts := make([]string, 1+random.IntN(most))
		for i := range parts {
			parts[i] = from[random.IntN(len(from))]
		}
		return strings.Join(parts, separator)
	}
	folder := func() string { return join(3, "/", ".", "a", "b", "ab", "é", "a ") }
	cases := make([]map[string]string, 150)
	for i := range cases {
		cases[i] = map[string]string{}
		for range 12 {
			cases[i][path.Join(folder(), join(2, "", "c", "a.c", ".d", "*", "!", "-", "]", "c "))] = ""
		}
		for n := range 10 {
			line := join(1, "", "", "", "!", "/", "!/") + join(4, "", "a", "b", "c", "é", ".", "*", "*", "?", "/", "/", "/**/", "/**", "*/", "[a-c]", "[!a]", "[", "]", "-", `\`, " ")
			if first := strings.IndexAny(line, `*?[\`); first > 0 && line[first-1] != '/' && strings.HasPrefix(line[first:], "**") {
				continue // versions of git differ on "a**/b"
			}
			file := ignoreName
			if n%2 == 0 {
				file = path.Join(folder(), ignoreName)
			}
			cases[i][file] += join(1, "", "", "", "", "**/") + line + join(1, "", "\n", "\r\n")
		}
	}
	agreeWithGit(t, cases)
}

func TestRulesFromOutsideTheRootAgreeWithGit(t *testing.T) {
	top := t.TempDir()
	main, linked, global := filepath.Join(top, "main"), filepath.Join(top, "linked"), filepath.Join(top, "global")
	write(t, top, map[string]string{ignoreName: "*", "global": "*.g\n/a/b/anchored"})
	git(t, top, "init", "main")
	git(t, main, "commit", "--allow-empty", "-m", "first")
	git(t, main, "worktree", "add", linked)
	write(t, main, map[string]string{".git/info/exclude": "*.x\n!keep.g"})
	for _, dir := range []string{main, linked} {
		write(t, dir, map[string]string{ignoreName: "!keep.x\n/a/b/top", "a/.gitignore": "b/middle", "rules": "*"})
		for _, name := range []string{"1.g", "keep.g", "1.x", "keep.x", "anchored", "top", "middle", "c/top"} {
			write(t, dir, map[string]string{"a/b/" + name: ""})
		}
		must(t, os.Symlink("../../rules", filepath.Join(dir, "a/b", ignoreName)))
		for _, below := range []string{"", "a", "a/b"} {
			want := listedByGit(t, filepath.Join(dir, below), global)
			if got := walked(t, filepath.Join(dir, below), Options{GlobalIgnore: global}); !slices.Equal(got, want) {
				t.Errorf("rooted at %s/%s: got %q, want %q", dir, below, got, want)
			}
			for i := range want {
				want[i] = path.Join(below, want[i])
			}
			if got := walked(t, dir, Options{GlobalIgnore: global, Start: below}); !slices.Equal(got, want) {
				t.Errorf("started at %s/%s: got %q, want %q", dir, below, got, want)
			}
		}
	}
}
