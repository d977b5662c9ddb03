package documents

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
)

// workbook is what the sheets of an Excel file share while they are read.
type workbook struct {
	text    longText
	strings []string
	// formats has the number format of each cell style.
	formats []numberFormat
	// from1904 moves the dates' origin, and stale says that the writer did not calculate its formulas.
	from1904, stale bool
}

func readWorkbook(x *scanner) string {
	b := &workbook{}
	var sheets []element
	for e := range x.descendants() {
		switch e.name {
		case "workbookPr":
			b.from1904 = b.from1904 || e.isTrue("date1904")
		case "calcPr":
			b.stale = e.isTrue("fullCalcOnLoad")
		case "sheet":
			x.count("[Sheet ]\n" + e.attr("name"))
			sheets = append(sheets, e)
		}
	}
	if len(sheets) == 0 {
		x.failDamaged(x.part, errors.New("it lists no sheets"))
	}
	x.readRelated("sharedStrings", b.readStrings)
	x.readRelated("styles", b.readFormats)
	for _, e := range sheets {
		b.text.add("[Sheet " + oneLine(unescapeCell(e.attr("name"))) + "]\n")
		if cmp.Or(e.attr("state"), "visible") != "visible" {
			b.text.add("[This sheet is hidden.]\n")
		}
		// A sheet of macros has no part.
		if part := x.target(e); part != "" {
			x.read(part, b.readSheet)
		}
	}
	return x.whole(&b.text)
}

func (b *workbook) readStrings(x *scanner) {
	size := 0
	for range x.children() {
		text := richText(x)
		if size += len(text) + len("A1: "); size > maxTextBytes {
			x.fail(errTooMuchText)
		}
		b.strings = append(b.strings, text)
	}
}

func (b *workbook) readFormats(x *scanner) {
	codes, parsed := map[int]string{}, map[int]numberFormat{}
	for list := range x.children() {
		for e := range x.children() {
			switch id := e.number("numFmtId"); list.name {
			case "numFmts":
				codes[id] = x.count(e.attr("formatCode"))
			case "cellXfs":
				if parsed[id] == nil {
					parsed[id] = parseFormat(cmp.Or(codes[id], builtInFormat(id)))
				}
				x.count("<xf/>")
				b.formats = append(b.formats, parsed[id])
			}
		}
	}
}

// richText joins the runs of a string, without the hints on how to pronounce it.
func richText(x *scanner) string {
	var text strings.Builder
	for e := range x.descendants() {
		switch e.name {
		case "t":
			if text.WriteString(x.content()); text.Len() > maxTokenBytes {
				x.fail(errTokenTooLarge)
			}
		case "rPh":
			x.skip()
		}
	}
	return unescapeCell(text.String())
}

// unescapeCell decodes _xHHHH_, which is how Excel writes what XML cannot hold.
func unescapeCell(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	const length = len("_x000D_")
	var plain strings.Builder
	var units []uint16
	for ; text != ""; text = text[1:] {
		if len(text) >= length && text[:2] == "_x" && text[length-1] == '_' {
			if unit, err := strconv.ParseUint(text[2:length-1], 16, 16); err == nil && unit != 0 {
				units, text = append(units, uint16(unit)), text[length-1:]
				continue
			}
		}
		plain.WriteString(string(utf16.Decode(units)) + text[:1])
		units = nil
	}
	return plain.String() + string(utf16.Decode(units))
}
