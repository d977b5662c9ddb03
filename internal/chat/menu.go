package chat

import (
	"slices"
	"strings"

	"orkas/events"
)

const menuRows = 7

// menu is the user's place in the completions of the word before the cursor.
type menu struct {
	index int
	// closed lasts until the next edit.
	closed bool
}

// completion is text that can take the place of the input from a byte up to the cursor.
type completion struct {
	from       int
	text, hint string
}

// completions are commands after a slash, agents after an @, and else the options of a form's field.
func (m *model) completions() (found []completion) {
	if m.menu.closed {
		return nil
	}
	before := m.input.text[:m.input.cursor]
	from := strings.LastIndexAny(before, " \n\t") + 1
	offer := func(from int, text, hint string) {
		if typed := before[from:]; len(typed) <= len(text) && strings.EqualFold(text[:len(typed)], typed) {
			found = append(found, completion{from, text, hint})
		}
	}
	switch field := m.prompt.field(); {
	case strings.HasPrefix(before, "/") && from == 0:
		for _, c := range commands() {
			offer(0, c.name, c.help)
		}
	case strings.HasPrefix(before[from:], "@"):
		offer(from, "@"+events.Commander, "Leads the team")
		for _, agent := range m.team {
			offer(from, "@"+agent.Name, agent.Description)
		}
	case field != nil:
		if field.Optional && before == "" && (field.Type == "boolean" || field.Type == "choice") {
			offer(0, "", "leave it blank")
		}
		for _, option := range slices.Concat(field.Options, map[string][]string{"boolean": {"yes", "no"}}[field.Type]) {
			offer(0, option, "")
		}
	}
	// What is typed in full comes first.
	if at := slices.IndexFunc(found, func(c completion) bool { return strings.EqualFold(c.text, before[c.from:]) }); at > 0 {
		found[0], found[at] = found[at], found[0]
	}
	return found
}

func (u menu) rows(found []completion, limit int) (rows []string) {
	limit = min(limit, menuRows)
	top := max(min(u.index-limit/2, len(found)-limit), 0)
	for i := top; i < min(top+limit, len(found)); i++ {
		rows = append(rows, option(safeLine(found[i].text), i == u.index)+"  "+paint(dim, safeLine(found[i].hint)))
	}
	return rows
}

// option marks the chosen one in a way that needs no colour.
func option(text string, chosen bool) string {
	if chosen {
		return "› " + paint(selected, text)
	}
	return "  " + text
}
