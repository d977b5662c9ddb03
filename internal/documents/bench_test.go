package documents

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
)

// benchmarkOpen reads file for the first time, and again as paging does.
func benchmarkOpen(b *testing.B, file []byte) {
	readAll(b, file, "file")
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			recent = newCache()
			readAll(b, file, "file")
		}
	})
	b.Run("again", func(b *testing.B) {
		for b.Loop() {
			if _, err := open(b, file, "file"); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkPDFOf1Page(b *testing.B)    { benchmarkOpen(b, longPDF(1)) }
func BenchmarkPDFOf500Pages(b *testing.B) { benchmarkOpen(b, longPDF(500)) }

func BenchmarkPDFFirstUse(b *testing.B) {
	file := longPDF(1)
	for b.Loop() {
		if _, err := (Reader{CacheDir: b.TempDir()}).convert(b.Context(), bytes.NewReader(file), int64(len(file)), ""); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSheetOf500000Cells(b *testing.B) {
	var rows strings.Builder
	for row := 1; row <= 100_000; row++ {
		fmt.Fprintf(&rows, `<row r="%d"><c r="A%[1]d"><v>%[1]d</v></c><c r="B%[1]d" t="s"><v>0</v></c><c r="C%[1]d" s="1"><v>%[1]d</v></c>`+
			`<c r="D%[1]d" s="2"><v>%[1]d.5</v></c><c r="E%[1]d"><f>A%[1]d</f><v>%[1]d</v></c></row>`, row)
	}
	benchmarkOpen(b, workbookOf(b, rows.String(), "<si><t>Oolong</t></si>"))
}

func BenchmarkPlainText(b *testing.B) {
	for _, lines := range []int{100, 1_000_000} {
		file := bytes.Repeat([]byte("\tif err := brew(leaves); err != nil { // 茶\n"), lines)
		b.Run(fmt.Sprint(lines, "lines"), func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				document, err := open(b, file, "file")
				if err == nil {
					_, err = io.Copy(io.Discard, document.Text)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
