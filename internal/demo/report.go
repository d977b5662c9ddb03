package demo

import (
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"strconv"
	"strings"
)

const reportWritten = "I wrote `report.html`."

//go:embed report.html
var reportPage string

// order is a line that takings.sh prints.
type order struct {
	item, quantity, amount string
	cents                  int
}

func writeReport(s *scene) string {
	s.think("Every figure should come from the till's own script, not from me.")
	takings := s.bash("I'll have the till add up the orders.", "bash takings.sh")
	var orders []order
	for line := range strings.Lines(takings) {
		if fields := strings.Split(strings.TrimSpace(line), ","); len(fields) == 4 {
			cents, _ := strconv.Atoi(fields[2]) // without them a row has no bar
			orders = append(orders, order{fields[0], fields[1], fields[3], cents})
		}
	}
	if failed(takings) || len(orders) < 2 {
		return "`takings.sh` gave me nothing to report:" + quoted(takings)
	}
	if strings.Contains(s.call("Is there a report already?", "search_files", args{"pattern": "report.htm?"}), "report.html") {
		s.read("There is, so I'll read it before I replace it.", "report.html")
	}
	orders, total := orders[:len(orders)-1], orders[len(orders)-1]
	page := renderReport(briefed(s.request, "Title"), briefed(s.request, "Colour"), orders, total)
	if written := s.call("Now the page, with a bar for each item.", "write_file", args{"path": "report.html", "content": page}); failed(written) {
		return "I could not write the page:" + quoted(written)
	}
	return fmt.Sprintf("%s The till counts %s items sold, for **%s**.", reportWritten, total.quantity, total.amount)
}

// briefed returns the value on a brief's line "name: value".
func briefed(brief, name string) string {
	_, rest, _ := strings.Cut(brief, "\n"+name+": ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func renderReport(title, colour string, orders []order, total order) string {
	most := 1
	for _, o := range orders {
		most = max(most, o.cents)
	}
	var rows strings.Builder
	for _, o := range orders {
		fmt.Fprintf(&rows, "<tr><th scope=\"row\">%s</th><td>%s</td><td>%s</td><td class=\"bar\"><div style=\"width: %d%%\"></div></td></tr>\n",
			html.EscapeString(o.item), html.EscapeString(o.quantity), html.EscapeString(o.amount), 100*o.cents/most)
	}
	return strings.NewReplacer(
		"{title}", html.EscapeString(title), "{rows}", rows.String(), "{sold}", html.EscapeString(total.quantity), "{total}", html.EscapeString(total.amount),
		"{colour}", cmp.Or(map[string]string{"teal": "#0f766e", "plum": "#86198f"}[colour], "#b45309"),
	).Replace(reportPage)
}
