package documents

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const maxColumns = 16384

// sheet is a worksheet being read. Only cells that hold something cost time or text.
type sheet struct {
	*workbook
	row int
	// sharedFormulas describes, by index, each formula that was filled into other cells.
	sharedFormulas map[string]string
}

func (b *workbook) readSheet(x *scanner) {
	s := sheet{workbook: b, sharedFormulas: map[string]string{}}
	remark := func(label, text string) { b.text.add(x.count(labelled(label, text))) }
	for e := range x.descendants() {
		switch e.name {
		case "col":
			if e.isTrue("hidden") {
				remark("Hidden columns", columnName(e.number("min"))+":"+columnName(e.number("max")))
			}
		case "row":
			s.readRow(x, e)
		case "mergeCell":
			remark("Merged", e.attr("ref"))
		case "hyperlink":
			remark("Link in "+e.attr("ref"), x.target(e))
		case "extLst", "AlternateContent":
			x.skip()
		}
	}
	x.readRelated("comments", func(x *scanner) {
		for e := range x.descendants() {
			if e.name == "comment" {
				remark("Comment on "+e.attr("ref"), oneLine(richText(x)))
			}
		}
	})
}

func (s *sheet) readRow(x *scanner, row element) {
	s.row = cmp.Or(row.number("r"), s.row+1)
	column, separator := 0, ""
	if row.isTrue("hidden") {
		separator = "[Hidden row] "
	}
	for cell := range x.children() {
		// A cell without an address follows the one before.
		address := cell.attr("r")
		if column = cmp.Or(columnNumber(address), column+1); address == "" {
			address = columnName(column) + strconv.Itoa(s.row)
		}
		if value := oneLine(s.readCell(x, cell, address)); value != "" {
			s.text.add(x.count(separator + address + ": " + strings.ReplaceAll(value, "|", `\|`)))
			separator = " | "
		}
	}
	if separator == " | " {
		s.text.add("\n")
	}
}

func (s *sheet) readCell(x *scanner, cell element, address string) string {
	var value, formula string
	hasValue := false
	for e := range x.children() {
		switch e.name {
		case "v":
			value, hasValue = x.content(), true
		case "is":
			value = richText(x)
		case "f":
			if text := x.content(); text == "" {
				formula = s.sharedFormulas[e.attr("si")]
			} else if formula = "=" + text; e.attr("t") == "shared" {
				s.sharedFormulas[e.attr("si")] = formula + " filled from " + address
			}
		}
	}
	kind := cell.attr("t")
	// Libraries that write formulas leave the result out, or put 0 and ask for a calculation on opening.
	if formula != "" && (value == "" && (kind != "str" || !hasValue) || value == "0" && s.stale) {
		return formula + " [not calculated]"
	}
	var format numberFormat
	if style := cell.number("s"); style >= 0 && style < len(s.formats) {
		format = s.formats[style]
	}
	switch {
	case value == "", kind == "e":
		return value
	case kind == "s":
		index, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || index < 0 || index >= len(s.strings) {
			x.failDamaged(x.part, fmt.Errorf("the text of cell %s is missing", address))
			return ""
		}
		return format.text(s.strings[index])
	case kind == "inlineStr":
		return format.text(value)
	case kind == "str":
		return format.text(unescapeCell(value))
	case kind == "b" && (value == "0" || value == "false"):
		return "FALSE"
	case kind == "b":
		return "TRUE"
	case kind == "d":
		for _, layout := range []string{"2006-01-02T15:04:05", time.DateOnly} {
			if date, err := time.Parse(layout, strings.TrimSuffix(value, "Z")); err == nil && len(format) > 0 && format[0].isDate {
				return format.number(serialOf(date), false)
			}
		}
		return value
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		return value
	}
	return format.number(number, s.from1904)
}

// columnNumber returns 28 for "AB7".
func columnNumber(address string) (n int) {
	for i := 0; i < len(address) && address[i] >= 'A' && address[i] <= 'Z' && n <= maxColumns; i++ {
		n = n*26 + int(address[i]-'A') + 1
	}
	return n
}

func columnName(n int) (name string) {
	for ; n > 0; n = (n - 1) / 26 {
		name = string(rune('A'+(n-1)%26)) + name
	}
	return name
}
