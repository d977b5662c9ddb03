package documents

import (
	"fmt"
	"strings"
)

func readPresentation(x *scanner) string {
	var text strings.Builder
	number := 0
	for list := range x.children() {
		if list.name != "sldIdLst" {
			continue
		}
		for slide := range x.children() {
			number++
			fmt.Fprintf(&text, "[Slide %d]\n", number)
			x.read(x.target(slide), func(x *scanner) {
				if x.root.isFalse("show") {
					text.WriteString("[This slide is hidden.]\n")
				}
				text.WriteString(shapes(x))
				x.readRelated("notesSlide", func(x *scanner) { text.WriteString(labelled("Notes", shapes(x))) })
			})
		}
	}
	return text.String()
}

// shapes reads all that is drawn in the current element, in groups too, from back to front.
func shapes(x *scanner) string {
	var text strings.Builder
	for e := range x.descendants() {
		switch e.name {
		case "AlternateContent":
			x.alternatives(func() bool {
				length, _ := text.WriteString(shapes(x))
				return length > 0
			})
		case "sp":
			text.WriteString(shape(x))
		case "pic":
			for e := range x.descendants() {
				if e.name == "cNvPr" {
					text.WriteString(x.picture(e.attr("descr")) + "\n")
				}
			}
		case "tr":
			var cells []string
			for e := range x.children() {
				if e.name == "tc" {
					cells = append(cells, x.count(" ")+shapeText(x))
				}
			}
			text.WriteString(tableRow(cells))
		default:
			text.WriteString(x.graphic(e))
		}
	}
	return text.String()
}

func shape(x *scanner) string {
	var role, text string
	for e := range x.descendants() {
		switch e.name {
		case "ph":
			role = e.attr("type")
		case "txBody":
			text = shapeText(x)
		}
	}
	switch {
	case text == "", role == "sldNum":
		return ""
	case role == "title", role == "ctrTitle":
		return "# " + text
	}
	return text
}

// shapeText reads the DrawingML paragraphs in the current element.
func shapeText(x *scanner) string {
	var text strings.Builder
	var counts [listLevels]int
	for e := range x.descendants() {
		if e.name != "p" {
			continue
		}
		line, level, bullet := shapeParagraph(x)
		if strings.TrimSpace(line) == "" {
			continue
		}
		label, count := "", 0
		switch bullet.name {
		case "buChar":
			label = "- "
		case "buAutoNum":
			count = counts[level] + 1
			label = autoNumber(bullet.attr("type"), max(bullet.number("startAt"), 1)+count-1) + " "
		}
		clear(counts[level:])
		counts[level] = count
		text.WriteString(x.count(strings.Repeat("  ", level)+label) + line + "\n")
	}
	return text.String()
}

func shapeParagraph(x *scanner) (text string, level int, bullet element) {
	var line strings.Builder
	var address string
	for e := range x.descendants() {
		switch e.name {
		case "pPr":
			level = listLevel(e.number("lvl"))
		case "buChar", "buAutoNum":
			bullet = e
		case "rPr":
			if e.number("baseline") > 0 {
				line.WriteString("^")
			}
		case "hlinkClick":
			if e.attr("action") == "" {
				address = x.target(e)
			}
		case "br":
			line.WriteString("\n")
		case "t":
			run := x.count(x.content())
			line.WriteString(run + x.linkSuffix(run, address))
			address = ""
		}
	}
	return line.String(), level, bullet
}

// autoNumber writes n in a scheme such as "alphaLcParenR".
func autoNumber(scheme string, n int) string {
	format := "decimal"
	for _, known := range [][2]string{
		{"alphaLc", "lowerLetter"}, {"alphaUc", "upperLetter"}, {"romanLc", "lowerRoman"}, {"romanUc", "upperRoman"},
		{"thaiAlpha", "thaiLetters"}, {"thaiNum", "thaiNumbers"}, {"ea1", "chineseCounting"}, {"circleNum", "decimalEnclosedCircle"},
	} {
		if strings.HasPrefix(scheme, known[0]) {
			format = known[1]
		}
	}
	switch number := numeral(format, n); {
	case strings.HasSuffix(scheme, "ParenBoth"):
		return "(" + number + ")"
	case strings.HasSuffix(scheme, "ParenR"):
		return number + ")"
	case strings.HasSuffix(scheme, "Plain"):
		return number
	default:
		return number + "."
	}
}
