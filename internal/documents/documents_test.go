package documents

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"
)

var (
	update = flag.Bool("update", false, "rewrite the .want files in testdata")
	reader Reader
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "documents")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	reader.CacheDir = dir
	m.Run()
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func open(t testing.TB, file []byte, name string) (Document, error) {
	return reader.Open(t.Context(), bytes.NewReader(file), int64(len(file)), name)
}

func readAll(t testing.TB, file []byte, name string) (Document, string) {
	t.Helper()
	document, err := open(t, file, name)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(document.Text)
	if err != nil {
		t.Fatal(err)
	}
	return document, string(text)
}

func wantText(t *testing.T, file []byte, want string) {
	t.Helper()
	if _, got := readAll(t, file, "file"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func wantRefusal(t *testing.T, file []byte, name, want string) {
	t.Helper()
	if _, err := open(t, file, name); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got error %v, want one with %q", name, err, want)
	}
}

func TestDocumentsFromOtherPrograms(t *testing.T) {
	for _, maker := range []string{"libreoffice", "python"} {
		for _, kind := range []Kind{PDF, Word, Excel, PowerPoint} {
			name := maker + "." + string(kind)
			t.Run(name, func(t *testing.T) {
				document, text := readAll(t, fixture(t, name), "misnamed.txt")
				if document.Kind != kind {
					t.Errorf("kind %s", document.Kind)
				}
				for _, sentence := range []string{"The office kettle is refilled at five.", "今年春天的茶叶收成比去年多一成。", "น้ำชาที่ร้านนี้ทำจากใบชาป่า ผู้ใหญ่ดื่มทั้งปี"} {
					if strings.Count(text, sentence) != 1 {
						t.Errorf("%q is not there once", sentence)
					}
				}
				if *update {
					if err := os.WriteFile(filepath.Join("testdata", name+".want"), []byte(text), 0o644); err != nil {
						t.Fatal(err)
					}
				}
				wantText(t, fixture(t, name), string(fixture(t, name+".want")))
			})
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for name, want := range map[string]string{
		"encrypted.pdf": "encrypted", "scanned.pdf": "scanned", "encrypted.xlsx": "encrypted", "animated.webp": "animated",
		"legacy.doc": "legacy Word", "legacy.xls": "legacy Excel", "open.ods": "OpenDocument spreadsheet",
	} {
		wantRefusal(t, fixture(t, name), name, want)
	}
	for _, name := range []string{"libreoffice.pdf", "python.docx", "still.webp"} {
		file := fixture(t, name)
		wantRefusal(t, file[:len(file)/2], name, "damaged")
	}
	for _, c := range []struct{ name, file, want string }{
		{"a.docx", string(zipOf(t, map[string]string{"a.txt": "a"})), "archive (.zip)"},
		{"a.gz", "\x1f\x8b\x08\x00\x00\x00", "archive (.gz)"},
		{"a.tif", "II*\x00\x08\x00\x00\x00", "convert it to PNG"},
		{"a.db", "SQLite format 3\x00\x10\x00", "sqlite"},
		{"a.txt", "t\x00e\x00a\x00\n\x00", "UTF-16 without"},
		{"a.txt", "\xff\xfe\x00\x00t\x00\x00\x00", "UTF-32"},
		{"a.XLSX", "\x00\x00\x00\x00", "damaged"},
		{"a.pdf", "", "empty"},
		{"a.bin", "\x07\x00\x03\x05\x04", "binary"},
	} {
		wantRefusal(t, []byte(c.file), c.name, c.want)
	}
	if _, err := reader.Open(t.Context(), strings.NewReader("%PDF-1.7\n"), maxFileBytes+1, "a.pdf"); err == nil || !strings.Contains(err.Error(), "256 MiB") {
		t.Errorf("a file past the limit: %v", err)
	}
}

func TestDamageGivesTextOrAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"libreoffice.docx", "python.xlsx", "formats.xlsx", "python.pptx"} {
		parts := unzip(t, fixture(t, name))
		for range 25 {
			changed := map[string]string{}
			for name, part := range parts {
				// Swapping the values of attributes keeps the XML well-formed, so that the damage gets far.
				pieces := strings.Split(part, `"`)
				for range len(pieces) / 40 {
					if i := random.IntN(len(pieces)/2)*2 + 1; !strings.HasSuffix(name, ".rels") && i > 6 {
						pieces[i] = []string{"", "-1", "0", "9", "2147483647", "x", "1"}[random.IntN(7)]
					}
				}
				changed[name] = strings.Join(pieces, `"`)
			}
			result, err := readOffice(t.Context(), zipOf(t, changed), name)
			if err == nil && !utf8.ValidString(result.text) || err != nil && !strings.Contains(err.Error(), "damaged") && !errors.Is(err, errTooMuchText) {
				t.Fatalf("%s: %v", name, err)
			}
		}
	}
}

func TestCacheConvertsOnceAndIsBounded(t *testing.T) {
	c, runs := newCache(), atomic.Int32{}
	large := strings.Repeat("a", maxCachedBytes)
	get := func(file, text string) {
		got, err := c.convert(t.Context(), strings.NewReader(file), int64(len(file)), func(content io.Reader) (converted, error) {
			runs.Add(1)
			_, err := io.Copy(io.Discard, content)
			return converted{text: text}, err
		})
		if err != nil || got.text != text {
			t.Errorf("%s: wrong text, or %v", file, err)
		}
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { get("one", "1") })
	}
	if callers.Wait(); runs.Load() != 1 {
		t.Errorf("%d conversions of one file", runs.Load())
	}
	for i := range 2 * maxCachedDocuments {
		get(strings.Repeat("x", i), "x")
		get("one", "1")
	}
	if runs.Load() != 1+2*maxCachedDocuments || len(c.entries) != maxCachedDocuments {
		t.Errorf("%d conversions, %d kept", runs.Load(), len(c.entries))
	}
	if get("large", large); len(c.entries) != 1 {
		t.Errorf("%d documents kept with one that fills the cache", len(c.entries))
	}
}
