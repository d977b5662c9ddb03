package documents

import (
	"cmp"
	"strconv"
	"strings"
)

// maxStyleChain ends a search through styles that are based on each other in a circle.
const maxStyleChain = 32

// paragraphStyle is what a paragraph or a named style sets. An empty value is inherited from base.
type paragraphStyle struct {
	base, outline, list, level string
	// joinsNext is set when the paragraph's end is a tracked deletion.
	joinsNext bool
}

func (w *word) readStyles(x *scanner) {
	for definition := range x.children() {
		var style paragraphStyle
		for e := range x.children() {
			switch e.name {
			case "name":
				// Built-in styles keep their English names in every language.
				name := strings.ToLower(e.attr("val"))
				if rank, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil && strings.HasPrefix(name, "heading ") {
					style.outline = strconv.Itoa(rank - 1)
				} else if name == "title" {
					style.outline = "0"
				}
			case "basedOn":
				style.base = e.attr("val")
			case "pPr":
				w.readParagraphStyle(x, &style)
			}
		}
		if id := definition.attr("styleId"); id != "" {
			w.styles[id] = style
		}
	}
}

func (w *word) readParagraphStyle(x *scanner, style *paragraphStyle) {
	for e := range x.descendants() {
		switch e.name {
		case "pStyle":
			style.base = e.attr("val")
		case "outlineLvl":
			style.outline = e.attr("val")
		case "numId":
			style.list = e.attr("val")
		case "ilvl":
			style.level = e.attr("val")
		case "del", "moveFrom":
			style.joinsNext = true
		case "sectPr":
			w.readSection(x)
		case "pPrChange", "rPrChange":
			x.skip()
		}
	}
}

// prefix returns a paragraph's heading marks and its number or bullet, and counts it in its list.
func (w *word) prefix(style paragraphStyle) string {
	name := style.base
	for i := 0; i < maxStyleChain && style.base != ""; i++ {
		base := w.styles[style.base]
		style = paragraphStyle{base: base.base, outline: cmp.Or(style.outline, base.outline), list: cmp.Or(style.list, base.list), level: cmp.Or(style.level, base.level)}
	}
	label := w.lists.next(style.list, style.level, name)
	if rank, err := strconv.Atoi(style.outline); err == nil && rank >= 0 && rank < listLevels {
		return strings.Repeat("#", rank+1) + " " + strings.TrimLeft(label, " ")
	}
	return label
}
