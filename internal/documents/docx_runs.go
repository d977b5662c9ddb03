package documents

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// inline reads the text in the current element, as it is with all tracked
// changes accepted. A paragraph's properties go into style.
func (w *word) inline(x *scanner, style *paragraphStyle) string {
	var text strings.Builder
	var before, after, description string
	inner := func() string { return w.inline(x, style) }
	for e := range x.descendants() {
		switch e.name {
		case "pPr":
			w.readParagraphStyle(x, style)
		case "rPr":
			before, after = runMarks(x)
		case "r":
			text.WriteString(inner())
		case "t":
			if run := x.content(); strings.TrimSpace(run) != "" {
				text.WriteString(x.count(before + run + after))
			} else {
				text.WriteString(x.count(run))
			}
		case "del", "moveFrom", "rt", "sdtPr":
			x.skip()
		case "tab", "ptab":
			text.WriteString("\t")
		case "br", "cr":
			text.WriteString("\n")
		case "noBreakHyphen":
			text.WriteString("-")
		case "sym":
			text.WriteString(x.count(symbol(e)))
		case "hyperlink":
			label := inner()
			text.WriteString(label + x.linkSuffix(label, x.target(e)))
		case "fldSimple":
			label := inner()
			text.WriteString(label + x.linkSuffix(label, fieldAddress(e.attr("instr"))))
		case "fldChar", "instrText":
			text.WriteString(w.field(x, e))
		case "footnoteReference":
			text.WriteString(w.refer("Footnote", e))
		case "endnoteReference":
			text.WriteString(w.refer("Endnote", e))
		case "commentReference":
			text.WriteString(w.refer("Comment", e))
		case "AlternateContent":
			boxes := len(w.boxes)
			x.alternatives(func() bool {
				length, _ := text.WriteString(inner())
				return length > 0 || len(w.boxes) > boxes
			})
		case "txbxContent":
			box := labelled("Text box", w.blocks(x))
			w.boxes = append(w.boxes, box)
		case "docPr":
			description = e.attr("descr")
		case "pic", "imagedata":
			text.WriteString(x.picture(description))
		case "chart", "relIds":
			w.boxes = append(w.boxes, x.graphic(e))
		case "num", "den", "sup", "sub", "rad", "d":
			text.WriteString(mathPart(e.name, inner()))
		}
	}
	return text.String()
}

// runMarks returns what goes around a run whose formatting changes its meaning.
func runMarks(x *scanner) (before, after string) {
	var hide, unhide, strike, raise string
	for e := range x.children() {
		switch {
		case e.isFalse("val"):
		case e.name == "vanish":
			hide, unhide = "[Hidden: ", "]"
		case e.name == "strike", e.name == "dstrike":
			strike = "~~"
		case e.name == "vertAlign" && e.attr("val") == "superscript":
			raise = "^"
		}
	}
	return hide + strike + raise, strike + unhide
}

// symbol gives the tick boxes of the Wingdings font, and names any other symbol.
func symbol(e element) string {
	code, _ := strconv.ParseUint(e.attr("char"), 16, 16)
	if i := strings.Index("\x6f\xa8\xfb\xfc\xfd\xfe", string([]byte{byte(code)})); i >= 0 && e.attr("font") == "Wingdings" {
		return string([]rune("☐☐✗✓☒☑")[i])
	}
	return fmt.Sprintf("[Symbol %X of font %s]", code, e.attr("font"))
}

// mathPart writes a piece of an equation as it would be typed on one line.
func mathPart(name, text string) string {
	if text == "" {
		return ""
	}
	switch name {
	case "den":
		return "/(" + text + ")"
	case "sup":
		return "^(" + text + ")"
	case "sub":
		return "_(" + text + ")"
	case "rad":
		return "√(" + text + ")"
	}
	return "(" + text + ")"
}

// field follows a field through its runs, and returns a link's address at its end.
func (w *word) field(x *scanner, e element) string {
	last := len(w.fields) - 1
	switch {
	case e.attr("fldCharType") == "begin":
		w.fields = append(w.fields, &strings.Builder{})
	case last < 0:
	case e.name == "instrText":
		w.fields[last].WriteString(x.count(x.content()))
	case e.attr("fldCharType") == "end":
		instruction := w.fields[last].String()
		w.fields = w.fields[:last]
		return x.linkSuffix("", fieldAddress(instruction))
	}
	return ""
}

// fieldAddress returns where a HYPERLINK field leads, if that is outside the document.
func fieldAddress(instruction string) string {
	address, found := strings.CutPrefix(strings.TrimSpace(instruction), `HYPERLINK "`)
	if !found {
		return ""
	}
	address, _, _ = strings.Cut(address, `"`)
	return address
}

func (w *word) refer(kind string, reference element) string {
	numbers, id := w.notes[kind], reference.attr("id")
	numbers[id] = cmp.Or(numbers[id], len(numbers)+1)
	return fmt.Sprintf("[%s %d]", kind, numbers[id])
}
