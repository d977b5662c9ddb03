package display

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"orkas/events"
	"orkas/projections"
)

const (
	redrawInterval = 80 * time.Millisecond
	boardRows      = 10
	// tailRunes is how much of a reply that is being written the board shows.
	tailRunes = 50
	thinking  = "thinking"
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// Progress shows a turn as it runs: a line for each thing that happens and,
// on a terminal, a board below them with what each agent is doing now.
type Progress struct {
	out    io.Writer
	colour palette
	// ticker is nil without a board.
	ticker *time.Timer

	mu    sync.Mutex
	board map[int]*activity
	calls projections.Calls
	drawn int
	frame int
	// answer is the line of the latest message to the user, which is kept back while it may be the turn's last.
	answer  string
	working map[int]bool
	// held has the lines that came while a prompt had the screen, and is nil otherwise.
	held *strings.Builder
}

// activity is one agent's row on the board.
type activity struct {
	who, doing string
	tail       []rune
	since      time.Time
}

// NewProgress writes to out until it is closed.
func NewProgress(out io.Writer) *Progress {
	p := &Progress{out: out, colour: paletteFor(out), board: map[int]*activity{}, working: map[int]bool{}}
	if understandsEscapes(out) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.ticker = time.AfterFunc(redrawInterval, p.tick)
	}
	return p
}

// Show takes the turn's next event, committed or live.
func (p *Progress) Show(e *events.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	entry, _ := projections.Transcribe(e)
	if p.ticker != nil {
		p.track(e, entry)
	}
	if e.Kind == events.TaskEnded || e.Kind == events.TaskPaused {
		delete(p.working, e.Task)
	}
	switch {
	case e.Kind == events.TaskStarted:
		p.working[e.Task] = true
	case e.Kind == events.Message && e.AddressedTo(events.User):
		p.draw(p.answer)
		p.answer = p.colour.heading(entry) + " " + Safe(entry.Text) + "\n"
		if delete(p.working, e.Task); len(p.working) > 0 {
			p.draw(p.answer)
			p.answer = ""
		}
	case e.Kind == events.TurnWaiting, e.Kind == events.Question, e.Kind == events.TurnEnded && e.Data.Status != events.Done:
		p.draw(p.answer)
		p.answer = ""
	case worthALine(e, entry):
		p.draw(p.colour.brief(entry) + "\n")
	}
}

// Hold clears the board and leaves the screen to a prompt, until release is called.
func (p *Progress) Hold() (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	board := p.board
	p.board = nil
	p.draw("")
	p.board, p.held = board, &strings.Builder{}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		lines := p.held.String()
		p.held = nil
		p.draw(lines)
	}
}

// Close removes the board.
func (p *Progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ticker != nil {
		p.ticker.Stop()
		p.ticker, p.board = nil, nil
		p.draw("")
	}
}

// worthALine leaves out what the user typed and what the caller reports: the answer and how the turn ended.
func worthALine(e *events.Event, entry projections.Entry) bool {
	switch e.Kind {
	case events.Message:
		return e.From != events.User
	case events.Aside, events.Delta, events.Thought:
		return false
	case events.ApprovalRequest:
		return e.Data.Automatic && !e.Data.Covered
	case events.Approval:
		return !e.Data.Covered
	case events.ToolResult:
		return entry.Failed && e.From != events.Floor
	case events.TurnStarted, events.TurnEnded, events.TurnWaiting:
		return false
	case events.TurnInterrupted:
		return e.Data.Status != events.Parked
	}
	return strings.TrimSpace(entry.Text) != ""
}

func (p *Progress) track(e *events.Event, entry projections.Entry) {
	set := func(task int, name, doing string) {
		p.board[task] = &activity{who: projections.Label(name, task), doing: doing, since: e.Time}
	}
	p.calls.Apply(e)
	switch {
	case e.Kind == events.Notice && p.board[e.Task] != nil:
		p.board[e.Task].tail = nil
	case (e.Kind == events.Delta || e.Kind == events.Thought) && p.board[e.Task] != nil:
		row := p.board[e.Task]
		row.tail = append(row.tail, []rune(e.Data.Text)...)
		row.tail = row.tail[max(len(row.tail)-tailRunes, 0):]
	case e.Kind == events.TaskEnded, e.Kind == events.TaskPaused:
		delete(p.board, e.Task)
	case e.Kind == events.ToolCall:
		set(e.Task, e.From, entry.Tool+" "+entry.Text)
	case e.Kind == events.ApprovalRequest && p.board[e.Task] != nil:
		p.board[e.Task].doing = "waiting for approval"
	case projections.IsDispatch(e):
		set(0, events.Commander, "waiting for the team")
		set(e.Task, e.Recipient(), "queued")
	case projections.EndsCommandersPart(e), e.Kind == events.TurnClosing:
		delete(p.board, 0)
	case e.Kind == events.TaskStarted && e.Recipient() != events.Commander, e.Kind == events.ToolResult && len(p.calls.Open[e.Task]) == 0:
		set(e.Task, e.Recipient(), thinking)
	case e.Kind.Spoken() && e.Recipient() == events.Commander && (e.Task == 0 || e.Data.Call != "") && len(p.calls.Open[0]) == 0:
		set(0, events.Commander, thinking)
	}
}

func (p *Progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ticker != nil {
		p.frame++
		p.draw("")
		p.ticker.Reset(redrawInterval)
	}
}

// draw erases the board, writes lines in its place and draws it again below them.
func (p *Progress) draw(lines string) {
	if p.held != nil {
		p.held.WriteString(lines)
		return
	}
	var screen strings.Builder
	if p.drawn > 0 {
		fmt.Fprintf(&screen, "\r\x1b[%dA\x1b[J", p.drawn)
	}
	screen.WriteString(lines)
	rows := p.rows()
	if p.drawn = len(rows); p.drawn > 0 {
		// With wrapping off each row is one line, however narrow the terminal.
		screen.WriteString("\x1b[?7l" + strings.Join(rows, "\n") + "\x1b[?7h\n")
	}
	_, _ = io.WriteString(p.out, screen.String()) // a turn does not fail for want of its progress
}

func (p *Progress) rows() (rows []string) {
	for _, task := range slices.Sorted(maps.Keys(p.board)) {
		if len(rows) == boardRows {
			return append(rows, p.colour.paint(dim, fmt.Sprintf("  and %d more", len(p.board)-boardRows)))
		}
		row := p.board[task]
		rows = append(rows, fmt.Sprintf("%c %s %s", spinner[p.frame%len(spinner)], p.colour.paint(bold, Safe(row.who)), p.colour.paint(dim,
			time.Since(row.since).Truncate(time.Second).String()+" "+Line(cmp.Or(string(row.tail), row.doing), lineBytes))))
	}
	return rows
}
