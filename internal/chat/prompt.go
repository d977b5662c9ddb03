package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/display"
	"orkas/internal/forms"
	"orkas/projections"
)

// calm is how long a request is on the screen, with no key pressed, before keys can answer it.
const calm = 500 * time.Millisecond

type verdict struct {
	label  string
	status events.Status
}

// prompt is the ask that the user is answering. Its Seq is 0 if there is none.
type prompt struct {
	projections.Ask
	// from and to are the rows of the screen that show it.
	from, to int
	// sent is set while an answer is on its way.
	sent bool

	// A request for approval is armed after the calm since stirred. choice is one of the verdicts, or 0.
	stirred time.Time
	armed   bool
	choice  int

	// values are those of a form's first fields.
	values []string
}

// verdicts are the answers on offer, from 1.
func (p *prompt) verdicts() []verdict {
	all := []verdict{1: {"Allow once", events.AllowedOnce}, {"Allow the same for the rest of this turn", events.AllowedForRun}}
	if events.WholeRun(p.Concerns) {
		all = slices.Delete(all, 1, 2)
	}
	if events.Lasting(p.Concerns) {
		all = append(all, verdict{"Always allow the same", events.AllowedAlways})
	}
	return append(all, verdict{"Deny", events.Denied})
}

func (p *prompt) guarded() bool { return p.Kind == events.ApprovalRequest && !p.armed }

// disturb notes input that is not meant for the request.
func (p *prompt) disturb() { p.stirred, p.armed, p.choice = time.Now(), false, 0 }

// field is the one of a form that is being filled in, if any.
func (p *prompt) field() *events.Field {
	if len(p.values) < len(p.Fields) {
		return &p.Fields[len(p.values)]
	}
	return nil
}

// followAsks keeps the prompt on an open ask until that is settled, here or in another window.
// Requests for approval come first, unless an answer has been begun. No question goes unseen, since a message may answer it.
func (m *model) followAsks() {
	t, p := m.talk, &m.prompt
	questions := t.state.Asks.Of(events.Question)
	for _, question := range questions {
		if question.Seq > t.printed {
			t.printed = question.Seq
			m.screen.paragraph(display.Ask(question))
		}
	}
	open := t.asks()
	yields := p.Kind == events.Question && len(p.values) == 0 && m.input.text == "" && len(open) > 0 && open[0].Kind == events.ApprovalRequest
	if p.Seq != 0 && t.state.Asks.Find(p.Seq) == nil || yields {
		*p, m.menu.index = prompt{}, 0
	}
	if p.Seq == 0 && len(open) > 0 {
		if *p = (prompt{Ask: open[0], stirred: time.Now()}); p.Kind == events.ApprovalRequest {
			m.showAsk()
		}
	}
	if p.guarded() && m.screen.added-len(m.screen.queue) < p.to {
		p.disturb()
	}
	p.armed = p.armed || time.Since(p.stirred) >= calm
}

// asks are those that wait for the user, in the order in which they become the prompt.
func (t *talk) asks() []projections.Ask {
	return slices.DeleteFunc(slices.Concat(t.state.Asks.Of(events.ApprovalRequest), t.state.Asks.Of(events.Question)),
		func(ask projections.Ask) bool { return ask.Seq == t.automatic })
}

func (m *model) showAsk() {
	m.prompt.from = m.screen.added
	m.screen.paragraph(display.Ask(m.prompt.Ask))
	m.prompt.to = m.screen.added
}

// pressForApproval reports whether a key was for the open request. It takes an arrow and
// then Enter to answer one, which neither typing nor pasting can bring about.
func (m *model) pressForApproval(key string) bool {
	p := &m.prompt
	if p.Kind != events.ApprovalRequest || p.sent {
		return false
	} else if m.input.text != "" { // the arrows and Enter are the input's
		p.disturb()
		return false
	}
	switch choices := len(p.verdicts()) - 1; {
	case p.armed && key == "down":
		p.choice = p.choice%choices + 1
	case p.armed && key == "up":
		p.choice = (max(p.choice, 1)+choices-2)%choices + 1
	case key == "enter" && p.choice != 0:
		m.answer("", p.verdicts()[p.choice].status)
		return true
	default:
		p.disturb()
		return key == "up" || key == "down"
	}
	if m.screen.added-p.to > m.screen.height/3 { // what came since has pushed it out of sight
		m.showAsk()
	}
	return true
}

// fill takes the value of a form's field, and sends the form after the last.
func (m *model) fill(typed string) {
	p := &m.prompt
	if _, err := forms.Value(*p.field(), typed); err != nil {
		m.screen.complain(err)
		return
	}
	m.clearInput()
	if p.values = append(p.values, typed); p.field() != nil {
		return
	}
	values := map[string]string{}
	for i, field := range p.Fields {
		values[field.Name] = p.values[i]
	}
	raw, _ := json.Marshal(values) // strings always encode
	m.answer(string(raw), "")
}

func (m *model) answer(text string, status events.Status) {
	ask := m.prompt.Ask
	m.prompt.sent = true
	m.act(func(ctx context.Context, turn *client.Turn) error { return turn.Answer(ctx, ask, text, status) }, func() {
		if m.prompt.Seq == ask.Seq {
			m.prompt = prompt{}
		}
	})
}

func (m *model) promptRows() []string {
	p := &m.prompt
	who := safeLine(projections.Label(p.From, p.Task))
	switch field := p.field(); {
	case p.Seq == 0 || p.sent:
		return nil
	case field != nil:
		return last(m.screen.wrap(paint(alert, fmt.Sprintf("%d/%d ", len(p.values)+1, len(p.Fields)))+safeLine(forms.Describe(*field))), 3)
	case p.Kind == events.Question:
		return []string{paint(alert, who+" waits for your answer")}
	}
	question := fmt.Sprintf("Allow request %d?", p.Seq)
	if size := p.to - p.from; size > m.screen.height/2 {
		question += fmt.Sprintf(" Scroll up to read all its %d rows.", size)
	}
	hint, live := "", p.armed && m.input.text == ""
	if live {
		hint = " ↑↓ choose, Enter confirms"
	} else if m.input.text != "" {
		hint = " Send your message first, or clear it with Ctrl-C"
	}
	rows := m.screen.wrap(paint(alert, question) + paint(dim, hint))
	if asked := m.talk.state.Asks.Of(events.Question); len(asked) > 0 {
		rows = slices.Insert(rows, 0, paint(alert, safeLine(projections.Label(asked[0].From, asked[0].Task))+" takes a message as its answer"))
	}
	for i, verdict := range p.verdicts()[1:] {
		if rows = append(rows, option(verdict.label, i+1 == p.choice)); !live {
			rows[len(rows)-1] = paint(dim, rows[len(rows)-1])
		}
	}
	return rows
}
