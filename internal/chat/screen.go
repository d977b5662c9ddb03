package chat

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"

	"orkas/events"
	"orkas/internal/display"
	"orkas/projections"
)

// screen prints above the frame, in order.
type screen struct {
	ruler
	height int
	plain  bool

	queue    []string
	printing bool
	// odd flips with each print.
	odd bool
	// added counts the rows that have been queued.
	added int
	// spaced is set if the next line is to follow an empty one.
	spaced bool
	warned []string
}

// resize leaves the last column free, where terminals differ on when to wrap.
func (s *screen) resize(width, height int) {
	s.width, s.height = max(width-1, 8), max(height, 3)
}

// frameRows is the most that the frame takes. The renderer can print only as many rows at once as it leaves free.
func (s *screen) frameRows() int { return s.height * 2 / 3 }

func (s *screen) settled() bool { return !s.printing && len(s.queue) == 0 }

func (s *screen) flush() tea.Cmd {
	if s.printing || len(s.queue) == 0 {
		return nil
	}
	var rows []string
	for len(s.queue) > 0 {
		next := s.wrap(s.queue[0]) // the screen may have become narrower
		if len(rows) > 0 && len(rows)+len(next) > s.height-s.frameRows() {
			break
		}
		rows, s.queue = append(rows, next...), s.queue[1:]
	}
	text := strings.Join(rows, "\n")
	if s.plain {
		text = ansi.Strip(text)
	}
	if s.printing = true; text == "" {
		text = " " // or nothing would be printed
	}
	return tea.Sequence(tea.Println(text), func() tea.Msg { return change(func() { s.printing, s.odd = false, !s.odd }) })
}

// line prints safe text.
func (s *screen) line(text string) {
	if s.spaced {
		text, s.spaced = "\n"+text, false
	}
	rows := s.wrap(text)
	s.queue, s.added = append(s.queue, rows...), s.added+len(rows)
}

// paragraph prints safe lines, set off from those around them.
func (s *screen) paragraph(lines ...string) {
	s.spaced = s.added > 0
	s.line(strings.Join(lines, "\n"))
	s.spaced = true
}

func (s *screen) note(text string) { s.line(paint(dim, display.Safe(text))) }

func (s *screen) complain(err error) { s.line(paint(red, display.Safe(err.Error()))) }

// warn prints those of the warnings that the last message did not have too.
func (s *screen) warn(warnings []string) {
	for _, warning := range warnings {
		if !slices.Contains(s.warned, warning) {
			s.line(paint(alert, "warning: ") + display.Safe(warning))
		}
	}
	s.warned = warnings
}

// entryOf returns what the chat shows of an event, if anything. `orkas replay --full` has the rest.
func entryOf(e *events.Event) (entry projections.Entry, ok bool) {
	entry, _ = projections.Transcribe(e)
	switch {
	case entry.Backstage, e.Kind == events.TurnStarted, e.Kind == events.TurnWaiting, e.Kind == events.Summary:
		return entry, false
	case e.Kind == events.TurnResumed:
		return entry, e.Data.Automatic
	case e.Data.Answers != 0 && e.Data.Arguments != "":
		entry.Text = ""
		for name, value := range gjson.Parse(e.Data.Arguments).ForEach {
			entry.Text += name.String() + ": " + value.String() + "\n"
		}
	case e.Kind == events.ToolResult:
		return entry, entry.Failed && e.From != events.Floor
	}
	return entry, strings.TrimSpace(entry.Text) != ""
}

// show prints an event: whole if the user or the commander says it, or the user is told it, and else as a line.
func (s *screen) show(e *events.Event) {
	entry, ok := entryOf(e)
	style := map[bool]string{false: dim, true: red}[entry.Failed]
	switch {
	case !ok:
	case e.From == events.User && e.Kind == events.Message:
		heading := paint(own, "you")
		if entry.Whom != events.Commander {
			heading += paint(dim, " → "+safeLine(entry.Whom))
		}
		s.paragraph(heading, display.Safe(strings.Trim(entry.Text, "\r\n")))
	case entry.Role == projections.Speech && (entry.Whom == events.User || e.Kind == events.ModelReply && e.Task == 0):
		s.paragraph(append([]string{paint(speaker, safeLine(entry.Who))}, markdown(entry.Text)...)...)
	case entry.Role == projections.Notice:
		s.line("  " + paint(style, "* "+display.Line(entry.Text, 4*lineBytes)))
	default:
		what := map[projections.Role]string{projections.Action: " " + entry.Tool, projections.Outcome: " ← " + entry.Tool}[entry.Role]
		if entry.Whom != "" {
			what = " → " + entry.Whom + ":"
		}
		s.line(s.clip("  " + safeLine(entry.Who) + " " + paint(style, safeLine(what+" "+entry.Text))))
	}
}
