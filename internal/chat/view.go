package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"orkas/events"
)

const inputRows = 8

// View implements tea.Model. Rows go first to the input, then to what it answers, and last to the work under way.
func (m *model) View() tea.View {
	if m.talk == nil || m.gone {
		return tea.NewView("")
	}
	room := m.screen.frameRows()
	take := func(rows []string) []string {
		rows = last(rows, room)
		room -= len(rows)
		return rows
	}
	typed, x, y := m.input.view(m.inputRuler(), min(inputRows, max(room/2, 1)))
	for i := range typed {
		typed[i] = map[bool]string{true: paint(own, "> "), false: "  "}[i == 0] + typed[i]
	}
	input := take(typed)
	below := take(m.menu.rows(m.completions(), room/2))
	if len(below) == 0 {
		below = take([]string{m.statusRow()})
	}
	asked := take(m.promptRows())
	gap := take([]string{""})
	work := take(m.talk.workRows(room))
	above := slices.Concat(gap, m.talk.draftRows(m.screen.ruler, room), work, asked)

	rows := slices.Concat(above, input, below)
	for i := range rows {
		rows[i] = m.screen.clip(rows[i])
	}
	if m.screen.odd { // a print moves the cursor, and the renderer puts it back only for a view that differs
		rows[0] += reset
	}
	view := tea.NewView(strings.Join(rows, "\n"))
	view.Cursor = tea.NewCursor(x+2, len(above)+y)
	return view
}

func (m *model) inputRuler() ruler { return ruler{m.screen.width - 2, m.screen.method} }

// statusRow has the most needed first, since a narrow screen loses its end.
func (m *model) statusRow() string {
	t := m.talk
	floor := &t.state.Floor
	parts := []string{cmp.Or(floor.Holder, events.Commander) + " has the floor"}
	switch {
	case !t.ready:
		parts = []string{"opening…"}
	case len(m.jobs) > 0:
		parts = append(parts, "sending…")
	case t.running() || m.prompt.Seq != 0:
		parts = append(parts, "Esc stops")
	case floor.Unfinished && !floor.Waiting:
		return paint(alert, "interrupted") + paint(dim, " · /resume carries the turn on, and a message starts another")
	}
	if waiting := len(t.asks()); waiting > 1 {
		parts = slices.Insert(parts, 0, fmt.Sprintf("%d more waiting", waiting-1))
	}
	if files := len(m.Terminal.Attachments); files > 0 {
		parts = append(parts, fmt.Sprintf("%d attached", files))
	}
	parts = append(parts, cmp.Or(m.Terminal.Model, floor.Model), spending(t.state.Usage))
	return paint(dim, safeLine(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")))
}

func spending(u *events.Usage) string {
	if u == nil {
		return ""
	}
	text := fmt.Sprintf("%s%d tokens", map[bool]string{true: "about "}[u.Estimated], u.InputTokens+u.OutputTokens)
	if u.CostUSD != nil {
		text += fmt.Sprintf(", $%.4f", *u.CostUSD)
	}
	return text
}
