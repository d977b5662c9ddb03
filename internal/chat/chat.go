// Package chat is the conversation in a terminal. What the journal holds is
// printed once, into the terminal's own scrollback. Only a frame below that is
// redrawn: the work under way, what waits for the user, and the input.
package chat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/internal/nodes"
)

const tickInterval = 100 * time.Millisecond

// Options say what to open.
type Options struct {
	Home home.Home
	// Listing is empty for a new conversation.
	Listing  control.Listing
	Terminal control.Terminal
	// Attachable returns the real paths of files, or why they cannot be attached.
	Attachable func(names []string) ([]string, error)
}

// Run has the terminal until the user leaves. A turn that is running then goes on.
func Run(ctx context.Context, options Options) error {
	m := &model{Options: options, ctx: ctx, screen: screen{plain: os.Getenv("NO_COLOR") != ""}}
	program := tea.NewProgram(m, tea.WithContext(ctx))
	m.post = func(c change) { program.Send(c) }
	_, err := program.Run()
	if m.talk != nil {
		m.talk.close()
		if floor := m.talk.state.Floor; floor.Turn > 0 {
			fmt.Printf("%s`orkas chat --conversation %s` comes back to it.\n", map[bool]string{true: "The turn goes on. "}[m.talk.running()], m.talk.id)
		}
	}
	if errors.Is(err, tea.ErrInterrupted) {
		err = nil
	}
	return errors.Join(err, m.failure)
}

// change is how other goroutines reach the model: Update runs it.
type change func()

type model struct {
	Options
	ctx  context.Context
	post func(change)

	screen  screen
	talk    *talk
	team    config.Team
	input   editor
	history history
	menu    menu
	prompt  prompt

	// jobs go to the host one at a time, in the order in which the user gave them. The first has begun if working is set.
	jobs    []job
	working bool

	ticking, leaving, gone bool
	failure                error
}

// job does something slow, and returns what then changes, if anything.
type job func() (change, error)

// Init implements tea.Model. The chat opens once the screen's size is known.
func (m *model) Init() tea.Cmd { return nil }

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var effect tea.Cmd
	switch msg := msg.(type) {
	case change:
		msg()
	case tea.WindowSizeMsg:
		if m.screen.resize(msg.Width, msg.Height); m.talk == nil {
			m.open(m.Listing)
			m.loadTeam()
			go m.loadHistory(m.talk, m.Terminal.Workspace)
		}
	case tea.ModeReportMsg: // the renderer measures as the terminal does, and so must we
		if msg.Mode == ansi.ModeUnicodeCore && (msg.Value.IsSet() || msg.Value == ansi.ModeReset) {
			m.screen.method = ansi.GraphemeWidth
		}
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.KeyPressMsg:
		effect = m.press(msg)
	}
	if m.talk == nil {
		return m, nil
	}
	m.followAsks()
	if m.leaving && len(m.jobs) == 0 && m.screen.settled() {
		m.gone = true
	}
	if m.gone {
		return m, tea.Quit
	}
	return m, tea.Batch(effect, m.screen.flush(), m.work(), m.tick())
}

func (m *model) do(j job) { m.jobs = append(m.jobs, j) }

func (m *model) work() tea.Cmd {
	if m.working || len(m.jobs) == 0 {
		return nil
	}
	next := m.jobs[0]
	m.working = true
	return func() tea.Msg {
		then, err := next()
		return change(func() {
			if m.jobs, m.working = m.jobs[1:], false; then != nil {
				then()
			}
			if err != nil {
				m.screen.complain(err)
			}
		})
	}
}

// tick redraws the frame while something in it depends on the time.
func (m *model) tick() tea.Cmd {
	if m.ticking || !m.talk.running() && !m.prompt.guarded() {
		return nil
	}
	m.ticking = true
	return tea.Tick(tickInterval, func(time.Time) tea.Msg { return change(func() { m.ticking = false }) })
}

// loadTeam keeps the last team if the files have a fault, which the next message reports.
func (m *model) loadTeam() {
	if team, _, err := nodes.Team(m.Home, m.Terminal.Workspace); err == nil {
		m.team = team
	}
}
