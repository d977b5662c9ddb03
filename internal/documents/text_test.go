package documents

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func TestPlainText(t *testing.T) {
	long := strings.Repeat("茶", sniffBytes)
	for _, c := range []struct{ file, want string }{
		{"", ""},
		{"a\r\nชา\uFFFD", "a\r\nชา\uFFFD"},
		{"\xef\xbb\xbf茶", "茶"},
		{"\xff\xfea\x006\x83", "a茶"},
		{"\xfe\xff\x00a\x836", "a茶"},
		{"PDF files start with %PDF-1.7", "PDF files start with %PDF-1.7"},
		{"GIF89a is a format", "GIF89a is a format"},
		{"one stray\x00 byte in a line", `one stray\x00 byte in a line`},
		{"caf\xe9", `caf\xE9`},
		{"\xef\xbb\xbfcaf\xe9\n", `caf\xE9` + "\n"},
		{long + "\x00\xe8\x8c", long + `\x00\xE8\x8C`},
	} {
		document, got := readAll(t, []byte(c.file), "notes.xls")
		if got != c.want || document.Kind != Text || (document.Note() != "") != strings.Contains(c.want, `\x`) {
			t.Errorf("%.40q: got %s %.40q with note %q", c.file, document.Kind, got, document.Note())
		}
	}
}

func TestEscapesDoNotDependOnWhereReadsEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "é", "茶", "🍵", "\uFFFD", "\x00", "\x80", "\xe8\x8c", "\xf0"}
	for range 100 {
		var file, want strings.Builder
		for choices := 1 + random.IntN(len(pieces)); random.IntN(3000) > 0; {
			file.WriteString(pieces[random.IntN(choices)])
		}
		for i, r := range file.String() {
			if rest := file.String()[i:]; r == 0 || r == utf8.RuneError && !strings.HasPrefix(rest, "\uFFFD") {
				fmt.Fprintf(&want, `\x%02X`, rest[0])
			} else {
				want.WriteRune(r)
			}
		}
		for _, source := range []io.Reader{strings.NewReader(file.String()), iotest.OneByteReader(strings.NewReader(file.String()))} {
			if got, err := io.ReadAll(plainText(source).Text); err != nil || string(got) != want.String() {
				t.Fatalf("%q: got %q, %v", file.String(), got, err)
			}
		}
	}
}

// endlessText counts the bytes that are read from it.
type endlessText struct{ read int }

func (e *endlessText) ReadAt(p []byte, _ int64) (int, error) {
	e.read += len(p)
	return copy(p, strings.Repeat("a", len(p))), nil
}

func TestPlainTextIsStreamed(t *testing.T) {
	file := &endlessText{}
	document, err := reader.Open(t.Context(), file, 1<<40, "huge.log")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(document.Text, make([]byte, 100)); err != nil || file.read != sniffBytes {
		t.Errorf("read %d bytes: %v", file.read, err)
	}
}
