package chat

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"orkas/internal/display"
	"orkas/internal/markup"
)

// The styles, as the parameters of a Select Graphic Rendition sequence. They do not nest.
const (
	bold     = "1"
	dim      = "2"
	red      = "31"
	code     = "36"
	alert    = "1;33"
	own      = "1;32"
	speaker  = "1;35"
	selected = "7"
	reset    = "\x1b[0m"
)

const (
	tab       = "    "
	lineBytes = 400
)

func paint(style, text string) string { return "\x1b[" + style + "m" + text + reset }

func safeLine(text string) string { return display.Line(text, lineBytes) }

// ruler measures text as the terminal does.
type ruler struct {
	width  int
	method ansi.Method
}

func (r ruler) clip(line string) string { return r.method.Truncate(line, r.width, "…") }

// wrap breaks safe text into rows that fit, each with its styles closed. Further
// rows of a line repeat its margin, so that a quoted command stays behind its bar.
func (r ruler) wrap(text string) (rows []string) {
	style := ""
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", tab), "\n") {
		margin, lead := r.margin(line), ""
		for more := true; more; more, lead = line != "", margin {
			piece := line[:r.fit(line, r.width-r.method.StringWidth(lead))]
			row := lead + style + strings.TrimRight(piece, " ")
			if at := strings.LastIndexByte(piece, '\x1b'); at >= 0 {
				style = strings.TrimPrefix(piece[at:at+strings.IndexByte(piece[at:], 'm')+1], reset)
			}
			if style != "" {
				row += reset
			}
			rows, line = append(rows, row), line[len(piece):]
		}
	}
	return rows
}

func (r ruler) margin(line string) string {
	start := []rune(line[:len(line)-len(strings.TrimLeft(line, " │"))])
	if rest := line[len(string(start)):]; strings.HasPrefix(rest, "- ") || strings.HasPrefix(rest, "* ") {
		start = append(start, ' ', ' ')
	}
	return string(start[:min(len(start), r.width/2)])
}

// fit returns how many bytes of a line go in one row: at least a character, and whole words where it can.
func (r ruler) fit(line string, width int) int {
	used, gap, inWord := 0, 0, false
	for at := 0; at < len(line); {
		if line[at] == '\x1b' {
			at += strings.IndexByte(line[at:], 'm') + 1
			continue
		}
		cluster, cells := ansi.FirstGraphemeCluster(line[at:], r.method)
		if used+cells > width && used > 0 {
			if cluster == " " {
				return at + 1
			} else if gap > 0 {
				return gap
			}
			return at
		}
		at, used = at+len(cluster), used+cells
		// A line may break after a space or a Chinese character, but not so early as to leave half of the row empty.
		if inWord = inWord || cluster != " " && cluster != "│"; inWord && (cluster == " " || cells > 1) && used > width/2 {
			gap = at
		}
	}
	return len(line)
}

// markdown makes a reply safe, and styles its headings, code and strong text. Code is kept as it is written.
func markdown(text string) (lines []string) {
	for line, place := range markup.Lines(display.Safe(strings.Trim(text, "\r\n"))) {
		line = strings.TrimSuffix(line, "\n")
		switch title := strings.TrimLeft(line, "#"); {
		case place == markup.Fence:
			line = paint(dim, line)
		case place == markup.Fenced:
			line = paint(code, line)
		case title != line && strings.HasPrefix(title, " "):
			line = paint(bold, line)
		default:
			line = spans(line)
		}
		lines = append(lines, line)
	}
	return lines
}

func spans(line string) string {
	var styled strings.Builder
	for i, part := range pairs(line, "`") {
		if i%2 == 1 {
			styled.WriteString(paint(code, "`"+part+"`"))
			continue
		}
		for j, words := range pairs(part, "**") {
			if j%2 == 1 {
				words = paint(bold, "**"+words+"**")
			}
			styled.WriteString(words)
		}
	}
	return styled.String()
}

// pairs splits text so that the odd parts are those between two marks.
func pairs(text, mark string) []string {
	parts := strings.Split(text, mark)
	if last := len(parts) - 1; last%2 == 1 {
		return append(parts[:last-1], parts[last-1]+mark+parts[last])
	}
	return parts
}
