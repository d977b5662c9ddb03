package documents

import (
	"fmt"
	"strings"
)

// word is what the parts of a Word document share while they are read.
type word struct {
	styles map[string]paragraphStyle
	lists  lists
	// notes numbers the footnotes, endnotes and comments, by kind and id, as the text refers to them.
	notes map[string]map[string]int
	// margins are the header and footer parts that sections use.
	margins map[string]bool
	// fields holds the instructions of the fields that are open, and boxes the text boxes of the open paragraph.
	fields []*strings.Builder
	boxes  []string
}

func readWord(x *scanner) string {
	w := &word{
		styles: map[string]paragraphStyle{}, margins: map[string]bool{},
		notes: map[string]map[string]int{"Footnote": {}, "Endnote": {}, "Comment": {}},
	}
	x.readRelated("styles", w.readStyles)
	x.readRelated("numbering", w.lists.read)
	sections := []string{w.blocks(x)}
	seen := map[string]bool{}
	for _, kind := range []string{"Header", "Footer"} {
		for _, part := range x.related().byKind[strings.ToLower(kind)] {
			if !w.margins[part] {
				continue
			}
			x.read(part, func(x *scanner) {
				if text := labelled(kind, w.blocks(x)); !seen[text] {
					seen[text], sections = true, append(sections, text)
				}
			})
		}
	}
	for _, kind := range []string{"Footnote", "Endnote", "Comment"} {
		x.readRelated(strings.ToLower(kind)+"s", func(x *scanner) { sections = append(sections, w.readNotes(x, kind)...) })
	}
	return strings.Join(sections, "")
}

// readNotes returns the notes that the text refers to, in that order.
func (w *word) readNotes(x *scanner, kind string) []string {
	texts := make([]string, len(w.notes[kind]))
	for note := range x.children() {
		if number := w.notes[kind][note.attr("id")]; number > 0 && number <= len(texts) {
			label := fmt.Sprint(kind, " ", number)
			if author := note.attr("author"); author != "" {
				label += ", by " + author
			}
			texts[number-1] = labelled(label, w.blocks(x))
		}
	}
	return texts
}

// blocks reads the paragraphs and tables in the current element, a line for each paragraph or row.
func (w *word) blocks(x *scanner) string {
	text, _ := w.cell(x)
	return text
}

// cell is blocks for an element that may be a table cell, and span columns.
func (w *word) cell(x *scanner) (_ string, span int) {
	var text longText
	var line strings.Builder
	outerBoxes := w.boxes
	w.boxes = nil
	endLine := func(prefix string) {
		if strings.TrimSpace(line.String()) != "" {
			text.add(x.count(prefix) + strings.Trim(line.String(), "\n") + "\n")
		}
		text.add(strings.Join(w.boxes, ""))
		line.Reset()
		w.boxes = nil
	}
	for e := range x.descendants() {
		switch e.name {
		case "p":
			var style paragraphStyle
			line.WriteString(w.inline(x, &style))
			if !style.joinsNext {
				endLine(w.prefix(style))
			}
		case "tr":
			endLine("")
			text.add(w.row(x))
		case "AlternateContent":
			x.alternatives(func() bool {
				blocks := w.blocks(x)
				text.add(blocks)
				return blocks != ""
			})
		case "tcPr":
			for e := range x.children() {
				if e.name == "gridSpan" {
					span = e.number("val")
				}
			}
		case "sectPr":
			w.readSection(x)
		case "altChunk":
			text.add(x.count("[Embedded content that can be read once Word has saved this file.]\n"))
		}
	}
	endLine("")
	w.boxes = outerBoxes
	return x.whole(&text), span
}

// row leaves an empty cell for each further column that a merged cell covers.
func (w *word) row(x *scanner) string {
	var cells []string
	pad := func(columns int) {
		for range min(columns, maxColumnSpan) {
			cells = append(cells, x.count("  "))
		}
	}
	deleted := false
	for e := range x.descendants() {
		switch {
		case e.name == "del":
			deleted = true
		case e.name == "gridBefore":
			pad(e.number("val"))
		case e.name == "tc" && deleted:
			x.skip()
		case e.name == "tc":
			text, span := w.cell(x)
			cells = append(cells, x.count(" ")+text)
			pad(span - 1)
		}
	}
	if deleted {
		return ""
	}
	return tableRow(cells)
}

func (w *word) readSection(x *scanner) {
	for e := range x.children() {
		if e.name == "headerReference" || e.name == "footerReference" {
			w.margins[x.target(e)] = true
		}
	}
}
