package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/forms"
)

func (m *model) paste(text string) {
	m.prompt.disturb()
	if len(m.input.text)+len(text) > client.MaxMessageBytes {
		m.screen.complain(fmt.Errorf("a message holds at most %d MiB: put the text in a file, and /attach that", client.MaxMessageBytes>>20))
		return
	}
	m.input.replace(m.input.cursor, strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(strings.ToValidUTF8(text, "\uFFFD")))
	m.menu = menu{closed: true}
}

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.Keystroke()
	if m.talk == nil || m.pressForApproval(key) {
		return nil
	}
	found, by := m.completions(), map[string]int{"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1}[key]
	empty, stoppable := m.input.text == "", m.talk.running() || m.prompt.Seq != 0 || len(m.jobs) > 0
	switch {
	case key == "ctrl+z":
		return tea.Suspend
	case key == "ctrl+c" && !empty:
		if m.prompt.Kind == events.ApprovalRequest { // it only had to make way
			m.history.add(m.input.text)
		}
		m.clearInput()
	case key == "ctrl+c" && !stoppable, key == "ctrl+d" && empty, key == "ctrl+c" && m.leaving:
		m.leaving, m.gone = true, m.leaving // the second time does not wait for the host
	case key == "esc" && len(found) > 0:
		m.menu.closed = true
	case key == "esc", key == "ctrl+c":
		if stoppable {
			m.stopTurn()
		}
	case by != 0 && len(found) > 0:
		m.menu.index = (m.menu.index + by + len(found)) % len(found)
	case by != 0:
		if !m.input.climb(m.inputRuler(), by) {
			m.history.recall(&m.input, by)
			m.menu.closed = true
		}
	case len(found) > 0 && (key == "tab" || key == "enter"):
		m.complete(found[min(m.menu.index, len(found)-1)], key == "enter")
	case key == "enter":
		m.enter()
	default:
		m.input.edit(key, msg.Text)
		m.menu = menu{}
	}
	return nil
}

// complete takes a completion. Enter also sends it, unless it is a name that was not typed in full.
func (m *model) complete(c completion, entered bool) {
	whole, option := strings.EqualFold(m.input.text[c.from:m.input.cursor], c.text), c.hint == "" || c.text == ""
	if m.menu = (menu{}); entered && (whole || option) {
		m.input.replace(c.from, c.text)
		m.enter()
	} else {
		m.input.replace(c.from, c.text+" ")
	}
}

func (m *model) clearInput() { m.input, m.menu, m.history.back = editor{}, menu{}, 0 }

func (m *model) enter() {
	text := m.input.text
	_, plain := forms.YesOrNo(text)
	word := strings.TrimRight(text[:strings.IndexAny(text+" ", " \n")], "\t")
	switch {
	case strings.HasSuffix(text[:m.input.cursor], `\`):
		m.input.replace(m.input.cursor-1, "\n")
	case !m.talk.ready:
		// Nothing is sent until it is known what it would answer.
	case strings.HasPrefix(word, "/") && !strings.ContainsAny(word[1:], "/.") && (m.prompt.field() == nil || commandNamed(word) != nil):
		m.command(word, strings.TrimSpace(text[len(word):]))
	case m.prompt.field() != nil && !m.mentionsFirst(word):
		m.fill(text)
	case strings.TrimSpace(text) == "":
	case plain && m.prompt.Kind == events.ApprovalRequest:
		m.clearInput()
		m.screen.complain(errors.New("typing does not answer a request: choose with ↑ and ↓, then press Enter"))
	default:
		m.send(client.Message{Text: text})
	}
}

func (m *model) mentionsFirst(word string) bool {
	name, ok := strings.CutPrefix(strings.ToLower(word), "@")
	return ok && (name == events.Commander || m.team.Find(name) != nil)
}

// send empties the input, and gives it back if the message is refused. It is shown once it is in the journal.
func (m *model) send(message client.Message) {
	typed, files := m.input.text, m.Terminal.Attachments
	m.act(func(ctx context.Context, turn *client.Turn) error { return turn.Send(ctx, message) }, func() {
		m.input.set(strings.TrimSuffix(typed+"\n"+m.input.text, "\n"))
		m.Terminal.Attachments = append(files, m.Terminal.Attachments...)
	})
	m.clearInput()
	m.Terminal.Attachments = nil
}

func (m *model) stopTurn() {
	m.act(func(ctx context.Context, turn *client.Turn) (err error) {
		if turn.Number > 0 {
			_, err = turn.Stop(ctx)
		}
		return err
	}, nil)
}
