package documents

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const restrictedText = "[Page 1]\nThe office kettle is refilled at five.\n"

// pdfOf makes a PDF with a page for each content stream.
func pdfOf(pages ...string) []byte {
	objects, kids := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}, []string{}
	for _, page := range pages {
		kids = append(kids, fmt.Sprintf("%d 0 R", len(objects)+1))
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>stream\n%s\nendstream", len(page), page))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), strings.Join(kids, " "))
	file, index := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index = fmt.Appendf(index, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", index, len(objects)+1, len(file))
}

func longPDF(pages int) []byte {
	contents := make([]string, pages)
	for i := range contents {
		contents[i] = "BT/F 10 Tf 14 TL 50 800 Td" + strings.Repeat(fmt.Sprintf("(Page %d tells how the leaves are picked, withered, rolled and dried before they are sold.)'", i+1), 50) + " ET"
	}
	return pdfOf(contents...)
}

func TestPDFWithOnlyAnOwnerPassword(t *testing.T) {
	wantText(t, fixture(t, "restricted.pdf"), restrictedText)
}

func TestPDFAfterJunk(t *testing.T) {
	if _, got := readAll(t, append([]byte("\xef\xbb\xbf\r\n"), fixture(t, "restricted.pdf")...), "A.PDF"); got != restrictedText {
		t.Errorf("got %q", got)
	}
}

func TestPDFPagesWithoutText(t *testing.T) {
	const text = "BT /F 10 Tf 14 TL 50 800 Td(A well-)'(known tea)' ET"
	file := bytes.Replace(pdfOf(text, "0 0 90 90 re f", text), []byte("8 0 R]"), []byte("0 0 R]"), 1)
	wantText(t, file, "[Page 1]\nA well-\nknown tea\n[Page 2]\n"+drawnPage+"\n[Page 3]\n"+damagedPage+"\n")
	wantText(t, pdfOf(""), "[Page 1]\n"+blankPage+"\n")
}

func TestPlainLetters(t *testing.T) {
	if got, want := plainLetters("\u2F00\u2F08 o\uFB03ce ป\uF705า ฝั \u0e48ง นี้ ดี\r\n\x01"), "一人 office ป่า ฝั่ง นี้ ดี\n\uFFFD"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCancellingStopsAPDF(t *testing.T) {
	file := longPDF(2000)
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	if _, err := reader.Open(ctx, bytes.NewReader(file), int64(len(file)), "long.pdf"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDamagedEngineCacheIsDropped(t *testing.T) {
	file := fixture(t, "restricted.pdf")
	if _, err := reader.convert(t.Context(), bytes.NewReader(file), int64(len(file)), ""); err != nil {
		t.Fatal(err)
	}
	own := Reader{CacheDir: t.TempDir()}
	if err := os.CopyFS(own.CacheDir, os.DirFS(reader.CacheDir)); err != nil {
		t.Fatal(err)
	}
	compiled, _ := filepath.Glob(filepath.Join(own.CacheDir, "*", "*", "*"))
	if len(compiled) == 0 {
		t.Fatal("nothing was cached")
	}
	for _, name := range compiled {
		if err := os.Truncate(name, 100); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := own.convert(t.Context(), bytes.NewReader(file), int64(len(file)), ""); err != nil || got.text != restrictedText {
		t.Errorf("got %q, %v", got.text, err)
	}
	if _, err := os.Stat(compiled[0]); err == nil {
		t.Error("the damaged cache is still there")
	}
}
