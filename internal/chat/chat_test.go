package chat

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"orkas/events"
)

var pieces = []string{"a", "word ", " ", "\n", "\r\n", "\r", "\t", "中", "น้ำ", "ที่", "e\u0301", "\u0301", "👩‍💻", "🇹🇭", "\x1b[2J", "\u202e", "`", "**", "# ", "- ", "```\n"}

func TestWrap(t *testing.T) {
	for text, want := range map[string][]string{
		"one two three four":      {"one two", "three four"},
		"一二三四五六七":                 {"一二三四五", "六七"},
		strings.Repeat("ที่", 11): {strings.Repeat("ที่", 10), "ที่"},
		strings.Repeat("น้ำ", 6):  {strings.Repeat("น้ำ", 5), "น้ำ"},
		"  │ rm -rf /a/b/c":       {"  │ rm -rf", "  │ /a/b/c"},
		"- items go on":           {"- items go", "  on"},
		paint(red, "one two six"): {paint(red, "one two"), paint(red, "six")},
	} {
		if got := (ruler{width: 10}).wrap(text); !slices.Equal(got, want) {
			t.Errorf("%q: %q, want %q", text, got, want)
		}
	}
}

func TestAnyReplyFitsAndLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	squeeze := func(rows []string) string {
		return strings.Join(strings.Fields(ansi.Strip(strings.Join(rows, ""))), "")
	}
	for range 2000 {
		text, r := "", ruler{8 + random.IntN(20), ansi.Method(random.IntN(2))}
		for range random.IntN(40) {
			text += pieces[random.IntN(len(pieces))]
		}
		lines := markdown(text)
		rows := r.wrap(strings.Join(lines, "\n"))
		if squeeze(rows) != squeeze(lines) || slices.ContainsFunc(rows, func(row string) bool {
			return r.method.StringWidth(row) > r.width || strings.Contains(row, "\x1b[2J")
		}) {
			t.Fatalf("%q in %v: %q", text, r, rows)
		}
	}
}

func TestEditor(t *testing.T) {
	for _, c := range []struct {
		text, keys, want string
		x                int
	}{
		{"中文", "left", "中|文", 2},
		{"น้ำที่", "left", "น้ำ|ที่", 2},
		{"ที่", "backspace", "ที|", 1},
		{"a👩‍💻", "backspace", "a|", 1},
		{"one two ", "ctrl+w", "one |", 4},
		{"a\nb c", "home alt+f ctrl+k ctrl+j", "a\nb\n|", 0},
		{"a\x1bb", "left", "a\x1b|b", 5},
	} {
		var e editor
		e.set(c.text)
		for key := range strings.FieldsSeq(c.keys) {
			e.edit(key, "")
		}
		if _, x, _ := e.view(ruler{width: 20}, 3); e.text[:e.cursor]+"|"+e.text[e.cursor:] != c.want || x != c.x {
			t.Errorf("%q after %s: %+v at column %d", c.text, c.keys, e, x)
		}
	}
}

func TestEditorKeepsItsCursorInView(t *testing.T) {
	random, r := rand.New(rand.NewPCG(3, 4)), ruler{width: 12}
	keys := strings.Fields("left right alt+b alt+f home end backspace delete ctrl+w ctrl+j")
	for _, start := range []string{"", strings.Repeat("中文", reach), strings.Repeat("ที่\n", reach)} {
		var e editor
		e.set(start)
		for range 300 {
			e.edit("", pieces[random.IntN(len(pieces))])
			e.climb(r, random.IntN(3)-1)
			e.edit(keys[random.IntN(len(keys))], "")
			if rows, x, y := e.view(r, 3); !utf8.ValidString(e.text[:e.cursor]) || y < 0 || y >= len(rows) || len(rows) > 3 || x >= r.width {
				t.Fatalf("%q has the cursor at %d, %d", rows, x, y)
			}
		}
	}
}

// crowded is a chat in which the commander writes while eight workers do.
func crowded(width, height int) *model {
	m := &model{talk: &talk{board: board{}, ready: true}}
	m.Update(tea.WindowSizeMsg{Width: width, Height: height})
	m.hear(&events.Event{Seq: 1, Kind: events.TurnStarted, Turn: 1})
	m.hear(&events.Event{Seq: 2, Kind: events.Message, From: events.User, To: []string{events.Commander}})
	for task := range 9 {
		if task > 0 {
			m.hear(&events.Event{Kind: events.Message, From: events.Commander, To: []string{"coder"}, Task: task})
			m.hear(&events.Event{Kind: events.TaskStarted, Task: task})
		}
		m.talk.board.write(&events.Event{Kind: events.Delta, Task: task, Data: events.Data{Text: strings.Repeat("Some \x1b[2J words.\n", 900) + "So far"}})
	}
	return m
}

func TestAReplyIsShownAsItIsWrittenAndThenReplaced(t *testing.T) {
	m := crowded(80, 30)
	if view := ansi.Strip(m.View().Content); !strings.Contains(view, "\\x1b[2J words.\nSo far\n") || !strings.Contains(view, "coder#8") {
		t.Errorf("while it is written:\n%s", view)
	}
	m.hear(&events.Event{Kind: events.ModelReply, Time: events.Now(), From: events.Commander, Data: events.Data{Model: "m"}})
	m.talk.board.write(&events.Event{Kind: events.Delta, Data: events.Data{Text: "Late"}})
	if view := m.View().Content; strings.Contains(view, "\nSo far") || strings.Contains(view, "Late") {
		t.Errorf("once it is committed:\n%s", view)
	}
}

func TestTheFrameFitsAnyScreen(t *testing.T) {
	for height := 3; height < 30; height++ {
		m := crowded(9+height, height)
		m.hear(&events.Event{Seq: 30, Kind: events.ApprovalRequest, Task: 1})
		for _, typed := range []string{"", "@", strings.Repeat("中\n", 20)} {
			m.input.set(typed)
			m.followAsks()
			view := m.View()
			rows := strings.Split(view.Content, "\n")
			if len(rows) > m.screen.frameRows() || view.Cursor.Y >= len(rows) || slices.ContainsFunc(rows, func(row string) bool { return ansi.StringWidth(row) >= 9+height }) {
				t.Fatalf("with %d rows:\n%s", height, view.Content)
			}
		}
	}
}

func BenchmarkFrameWithEightWorkers(b *testing.B) {
	for m := crowded(120, 40); b.Loop(); {
		m.View()
	}
}
