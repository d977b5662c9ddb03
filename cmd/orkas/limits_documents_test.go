//go:build linux

package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"compress/zlib"
	encoding "encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// deflated packs start, n units and end, in the time that one unit takes.
func deflated(start, unit string, n int, end string) []byte {
	block := func(text string) []byte {
		var packed bytes.Buffer
		w, _ := flate.NewWriter(&packed, flate.DefaultCompression)
		_, _ = w.Write([]byte(text))
		_ = w.Flush()
		return packed.Bytes()
	}
	const lastBlock = "\x03\x00"
	return slices.Concat(block(start), bytes.Repeat(block(unit), n), block(end), []byte(lastBlock))
}

// wordFile makes a docx whose body is start, about that many MiB of unit, and end.
func wordFile(start, unit string, mebibytes int, end string) []byte {
	start, unit, end = "<document>"+start, strings.Repeat(unit, (1<<20)/len(unit)), end+"</document>"
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	links, _ := archive.Create("_rels/.rels")
	fmt.Fprint(links, `<R><L Type="a/officeDocument" Target="/main.xml"/></R>`)
	packed, sum, piece := deflated(start, unit, mebibytes, end), crc32.ChecksumIEEE([]byte(start)), []byte(unit)
	for range mebibytes {
		sum = crc32.Update(sum, crc32.IEEETable, piece)
	}
	part, _ := archive.CreateRaw(&zip.FileHeader{
		Name: "main.xml", Method: zip.Deflate, CRC32: crc32.Update(sum, crc32.IEEETable, []byte(end)),
		CompressedSize64: uint64(len(packed)), UncompressedSize64: uint64(len(start) + mebibytes*len(unit) + len(end)),
	})
	_, _ = part.Write(packed)
	_ = archive.Close()
	return file.Bytes()
}

// blankPNG has so many rows of its square, at one byte a pixel or at eight.
func blankPNG(side, rows int, deep bool) []byte {
	file, format, rowBytes := []byte("\x89PNG\r\n\x1a\n"), "\x08\x00\x00\x00\x00", 1+side
	if deep {
		format, rowBytes = "\x10\x06\x00\x00\x00", 1+8*side
	}
	var pixels bytes.Buffer
	packer, _ := zlib.NewWriterLevel(&pixels, zlib.BestSpeed)
	for row := make([]byte, rowBytes); rows > 0; rows-- {
		_, _ = packer.Write(row)
	}
	_ = packer.Close()
	size := string(encoding.BigEndian.AppendUint32(nil, uint32(side)))
	for _, chunk := range []string{"IHDR" + size + size + format, "IDAT" + pixels.String(), "IEND"} {
		file = append(encoding.BigEndian.AppendUint32(file, uint32(len(chunk)-4)), chunk...)
		file = encoding.BigEndian.AppendUint32(file, crc32.ChecksumIEEE([]byte(chunk)))
	}
	return file
}

// repeatingPDF has pages that each draw unit n times. It has no index, which readers rebuild.
func repeatingPDF(pages int, unit string, n int) []byte {
	content := append([]byte("\x78\x9c"), deflated("BT/F 1 Tf 1 TL 9 800 Td", unit, n, " ET")...)
	var kids, objects strings.Builder
	for i := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 5+i)
		fmt.Fprintf(&objects, "%d 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents 4 0 R>>endobj\n", 5+i)
	}
	return fmt.Appendf(nil, "%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count %d/Kids[%s]>>endobj\n"+
		"3 0 obj<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>endobj\n4 0 obj<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream endobj\n%strailer<</Root 1 0 R>>\n%%%%EOF\n",
		pages, &kids, len(content), content, &objects)
}

// documentTrial is a file, and what reading it must say.
type documentTrial struct {
	name    string
	content []byte
	want    string
}

func tryDocuments(t *testing.T, prepare func(*terminal), documents ...documentTrial) {
	t.Helper()
	var trials []toolTrial
	for _, d := range documents {
		trials = append(trials, toolTrial{`read_file {"path":"` + d.name + `"}`, d.want})
	}
	tryTools(t, func(tm *terminal) {
		var err error
		for _, d := range documents {
			err = errors.Join(err, os.WriteFile(filepath.Join(tm.dir, d.name), d.content, 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
		prepare(tm)
	}, trials...)
}

// The limit on a document's own size is in testdata/limits/input.txtar.
func TestLimitsOfDocuments(t *testing.T) {
	t.Parallel()
	tryDocuments(t, func(*terminal) {},
		documentTrial{"unpacks.docx", wordFile("", "<p/>", 2000, ""), "unpacks to more than 512 MiB"},
		documentTrial{"nested.docx", wordFile("", "<p>", 500, ""), "nested more than 256 deep"},
		documentTrial{"run.docx", wordFile("<p><t>", "a", 500, "</t></p>"), "longer than 8 MiB"},
		documentTrial{"text.docx", wordFile("", "<p><t>"+strings.Repeat("word ", 200)+"</t></p>", 500, ""), "more than 64 MiB of text"},
		documentTrial{"cells.docx", wordFile("<tr>", `<gridBefore val="63"/>`, 500, "</tr>"), "more memory than is free"},
		documentTrial{"vast.png", blankPNG(1_000_000, 1, false), "the limit is 120 million"},
		documentTrial{"deep.png", blankPNG(10_900, 1, true), "more memory than is free"},
		documentTrial{"large.png", blankPNG(3000, 3000, false), "scaled down to 2000×2000"},
	)
}

func TestLimitsOfPDFs(t *testing.T) {
	slowLimit(t)
	// Compiling the engine, once for a home, takes more than the cap whatever the PDF.
	compile := func(tm *terminal) {
		first := exec.Command(binary, "run", "trial 0.")
		first.Dir, first.Env = tm.dir, tm.env
		if output, err := first.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		tm.run("host", "stop")
	}
	tryDocuments(t, compile,
		documentTrial{"small.pdf", repeatingPDF(2, "(Tea)'", 1), "[Page 2]\nTea"},
		documentTrial{"unpacks.pdf", repeatingPDF(1, strings.Repeat(" ", 1<<20), 4000), "limit of 1 GiB"},
		documentTrial{"text.pdf", repeatingPDF(5000, "("+strings.Repeat("word ", 100)+")'", 100), "more than 64 MiB of text"},
	)
}
