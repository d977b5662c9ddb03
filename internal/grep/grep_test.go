package grep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"orkas/internal/tree"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

func open(t testing.TB, dir string) *os.Root {
	t.Helper()
	root, err := os.OpenRoot(dir)
	must(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return root
}

func searchText(t *testing.T, pattern, text string) []Match {
	t.Helper()
	result, err := SearchFile(t.Context(), "", iotest.HalfReader(strings.NewReader(text)), Query{Pattern: pattern, Limit: len(text)})
	must(t, err)
	return result.Matches
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{
		".gitignore": "out/\n*.log", "a.go": "", "a.log": "", "out/x.go": "", "src/b.go": "", "src/b.ts": "", "src/deep/c.go": "", "app/[id]/app/d.md": "", "app/app/e.md": "",
	})
	root := open(t, dir)
	for _, c := range []struct{ start, glob, want string }{
		{"", "*.go", "a.go src/b.go src/deep/c.go"},
		{"", "**/*.go", "a.go src/b.go src/deep/c.go"},
		{"", "./*.go", "a.go"},
		{"", "/*.go", "a.go"},
		{"", "src/*.{go,ts}", "src/b.go src/b.ts"},
		{"", "{src,out}/*.go", "src/b.go"},
		{"", "out/*.go", "out/x.go"},
		{"", "src/deep/", "src/deep/c.go"},
		{"", `app/\[id\]/**`, "app/[id]/app/d.md"},
		{"", "*.log", ""},
		{"src", "", "src/b.go src/b.ts src/deep/c.go"},
		{"src", "!*.go", "src/b.ts"},
		{"src", "!deep/**", "src/b.go src/b.ts"},
		{"src", "*/*.go", "src/deep/c.go"},
		{"src", "src/*.go", "src/b.go"},
		{"app", "app/*.md", "app/app/e.md"},
	} {
		got, err := Files(t.Context(), root, tree.Options{Start: c.start}, c.glob, 10)
		if err != nil || strings.Join(got.Paths, " ") != c.want {
			t.Errorf("%q in %q: got %q, %v, want %q", c.glob, c.start, got.Paths, err, c.want)
		}
	}
	got, err := Files(t.Context(), root, tree.Options{Folders: true}, "a*", 2)
	if want := (Listing{[]string{"a.go", "app/"}, 2, LeftOut{Ignored: 2}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestSearchKeepsTheFirstMatchesAndCountsTheRest(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{".gitignore": "*.log", "a.log": "hit", "binary": "hit\x00", "empty": ""})
	must(t, os.Symlink("a.log", filepath.Join(dir, "link")))
	var all []Match
	for i := range 200 {
		name := fmt.Sprintf("%d/%03d", i/20, i)
		write(t, dir, map[string]string{name: "hit\nmiss\na hit, a hit"})
		all = append(all, Match{name, 1, "hit"}, Match{name, 3, "a hit, a hit"})
	}
	for _, limit := range []int{0, 1, 7, 150, 400} {
		got, err := Search(t.Context(), open(t, dir), tree.Options{}, Query{Pattern: "hit", Limit: limit})
		if err != nil || !slices.Equal(got.Matches, all[:limit]) || got.More != 400-limit || got.LeftOut != (LeftOut{Ignored: 1, Binary: 1}) {
			t.Errorf("limit %d: got %+v, %v", limit, got, err)
		}
	}
}

func TestUnreadableFilesAreCounted(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{"good": "hit", "bad": "hit", "gone": "hit"})
	spoil := func(name string) bool { // between the listing and the reading
		if name != "good" && os.Remove(filepath.Join(dir, name)) == nil && name == "bad" {
			_ = os.Mkdir(filepath.Join(dir, name), 0o755)
		}
		return false
	}
	got, err := Search(t.Context(), open(t, dir), tree.Options{Skip: spoil}, Query{Pattern: "hit", Limit: 9})
	if err != nil || len(got.Matches) != 1 || got.Unreadable != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEncodingsGiveTheSameMatches(t *testing.T) {
	for _, filler := range []int{0, bufferSize} {
		text := "één 😀\n" + strings.Repeat("-\n", filler) + "\nÉÉN 😀"
		want := []Match{{"", 1, "één 😀"}, {"", filler + 3, "ÉÉN 😀"}}
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text + "\n")
		for i, saved := range []string{text, crlf, "\uFEFF" + crlf, little, big} {
			if got := searchText(t, "(?i)^één .$", saved); !slices.Equal(got, want) {
				t.Errorf("encoding %d: got %v", i, got)
			}
		}
	}
	if got := searchText(t, `\r$`, "a\nb\r\n"); !slices.Equal(got, []Match{{"", 2, "b"}}) {
		t.Errorf("asking for CR: got %v", got)
	}
}

func TestLongLinesAreClippedAroundTheMatch(t *testing.T) {
	sizes := []int{0, 1000, 3 * bufferSize}
	for n := bufferSize - 1000; n < bufferSize+9; n += 41 {
		sizes = append(sizes, n)
	}
	for _, before := range sizes {
		for _, after := range []int{0, 1000, 2 * bufferSize} {
			line := "<" + strings.Repeat("世", before/3) + "needle" + strings.Repeat("é", after/2) + ">"
			got := searchText(t, `^<世*needle`, "x\n"+line+"\r\n<needle")
			if len(got) != 2 || got[0].Line != 2 || got[1] != (Match{"", 3, "<needle"}) {
				t.Fatalf("%d before, %d after: got %v", before, after, got)
			}
			text := got[0].Text
			if len(text) > maxLineSize+10 || !strings.Contains(text, "needle") || !strings.Contains(line, strings.Trim(text, ellipsis)) ||
				strings.HasPrefix(text, ellipsis) != (before > 0) || strings.HasSuffix(text, ellipsis) != (after > 0) {
				t.Fatalf("%d before, %d after: got %q", before, after, text)
			}
		}
	}
}

// endless is one line without end, which cancels its search after a while.
type endless struct {
	reads  int
	cancel func()
}

func (e *endless) Read(p []byte) (int, error) {
	if e.reads++; e.reads == 20 {
		e.cancel()
	}
	return copy(p, strings.Repeat("a", len(p))), nil
}

func TestSearchFileFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		file io.Reader
		want error
	}{{strings.NewReader("b\x00"), errBinary}, {iotest.ErrReader(io.ErrClosedPipe), io.ErrClosedPipe}, {&endless{cancel: cancel}, context.Canceled}} {
		if _, err := SearchFile(ctx, "file", c.file, Query{Pattern: "b"}); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}

func TestBadQueriesSayWhatToWrite(t *testing.T) {
	root := open(t, t.TempDir())
	for query, want := range map[Query]string{
		{Pattern: ""}:                                    "empty",
		{Pattern: `a(?!b)`}:                              "look-around",
		{Pattern: `(?<=a)b`}:                             "look-around",
		{Pattern: `(?<!a)b>`}:                            "look-around",
		{Pattern: `(a)\1`}:                               "backreferences",
		{Pattern: `(?P<x>a)(?P=x)`}:                      "backreferences",
		{Pattern: `call(`}:                               "put a backslash",
		{Pattern: `*.go`}:                                "not a glob",
		{Pattern: `\u00e9`}:                              `\x{00e9}`,
		{Pattern: `a\nb`}:                                "one at a time",
		{Pattern: `a{1001}`}:                             "up to 1000",
		{Pattern: strings.Repeat("a{1000}", 60)}:         "too large",
		{Pattern: strings.Repeat("a", maxPatternSize+1)}: "several searches",
		{Pattern: "a", Glob: "*.{go"}:                    "close each",
		{Pattern: "a", Glob: "../*"}:                     "outside",
		{Pattern: "a", Glob: "absent/*"}:                 "absent",
		{Pattern: "a", Glob: strings.Repeat("{,}", 99)}:  "choices",
	} {
		if _, err := Search(t.Context(), root, tree.Options{}, query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60v: got %v, want %q", query, err, want)
		}
	}
}
