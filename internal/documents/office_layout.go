package documents

import "strings"

const (
	// maxColumnSpan is the most columns that Word gives a table.
	maxColumnSpan = 63
	maxChartGap   = 1000
)

// longText gathers a document's text in pieces. One buffer that grew to the limit would leave four times that behind.
type longText struct {
	full []string
	last strings.Builder
}

func (t *longText) add(text string) {
	if t.last.WriteString(text); t.last.Len() > 1<<20 {
		t.full = append(t.full, t.last.String())
		t.last.Reset()
	}
}

// whole joins the pieces, unless the reading has failed.
func (o *office) whole(t *longText) string {
	if o.err != nil {
		return ""
	}
	return strings.Join(append(t.full, t.last.String()), "")
}

// tableRow writes cells as a row of a Markdown table.
func tableRow(cells []string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + strings.ReplaceAll(oneLine(cell), "|", `\|`) + " ")
	}
	return row.String() + "|\n"
}

// oneLine keeps a row of cells on one line.
func oneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(text), "\r", ""), "\n", "<br>")
}

// labelled writes text after a label in brackets, or nothing if there is no text.
func labelled(label, text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return "[" + label + "] " + text + "\n"
}

// linkSuffix is what follows a link's text: its address, unless the text gives it.
func (o *office) linkSuffix(text, address string) string {
	if address == "" || strings.TrimSpace(text) == strings.TrimPrefix(address, "mailto:") {
		return ""
	}
	return o.count(" <" + address + ">")
}

// picture stands in for a picture with its description.
func (o *office) picture(description string) string {
	if description == "" {
		return o.count("[Picture]")
	}
	return o.count("[Picture: " + oneLine(description) + "]")
}

// graphic reads the chart or SmartArt diagram that e refers to, if it refers to one.
func (x *scanner) graphic(e element) (text string) {
	switch e.name {
	case "chart":
		x.read(x.target(e), func(x *scanner) { text = x.count("[Chart]\n") + chartText(x) })
	case "relIds":
		x.read(x.related().byID[e.attr("dm")], func(x *scanner) { text = labelled("Diagram", shapeText(x)) })
	}
	return text
}

// chartText gives a chart's titles, and for each series a row of its categories and one of its values.
func chartText(x *scanner) string {
	var text strings.Builder
	for e := range x.descendants() {
		switch e.name {
		case "rich":
			text.WriteString(shapeText(x))
		case "ser":
			var name, categories, values []string
			for e := range x.children() {
				switch e.name {
				case "tx":
					name = chartPoints(x)
				case "cat", "xVal":
					categories = chartPoints(x)
				case "val", "yVal":
					values = chartPoints(x)
				}
			}
			text.WriteString(tableRow(append([]string{""}, categories...)))
			text.WriteString(tableRow(append([]string{strings.Join(name, " ")}, values...)))
		}
	}
	return text.String()
}

// chartPoints leaves a gap for each point that has no value, so that the rest stay under their categories.
func chartPoints(x *scanner) (points []string) {
	for e := range x.descendants() {
		switch e.name {
		case "pt":
			for range min(e.number("idx")-len(points), maxChartGap) {
				points = append(points, x.count("  "))
			}
		case "v":
			points = append(points, x.count(x.content()))
		}
	}
	return points
}
