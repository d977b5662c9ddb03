package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"orkas/internal/client"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/projections"
)

const keysHelp = `  Enter                    Send, or steer the turn that is running
  Ctrl-J, Alt-Enter        Start a new line
  ↑ ↓                      Bring back earlier messages
  @NAME                    Address an agent; Tab completes
  Esc                      Stop the turn
  Ctrl-C                   Clear the input, stop the turn, or leave`

type command struct {
	name, takes, help string
	run               func(m *model, argument string) error
}

func commands() []command {
	return []command{
		{"/help", "", "List the keys and commands", (*model).help},
		{"/new", "", "Start another conversation", (*model).startAnew},
		{"/model", "[PROVIDER/MODEL]", "Use that model, or else the default", (*model).chooseModel},
		{"/attach", "[FILE]", "Send a file with the next message, or else none", (*model).attach},
		{"/status", "", "Show the tasks and what they have used", (*model).status},
		{"/diff", "", "Show the latest changes to files", (*model).diff},
		{"/undo", "[all|redo]", "Put those changes back", (*model).undo},
		{"/resume", "", "Carry on an interrupted turn", (*model).resume},
		{"/stop", "[TASK]", "Stop one task, or else the turn", (*model).stop},
		{"/retry", "TASK", "Try again a task that failed", (*model).retry},
		{"/quit", "", "Leave; a running turn goes on", func(m *model, _ string) error { m.leaving = true; return nil }},
	}
}

func commandNamed(name string) *command {
	all := commands()
	if at := slices.IndexFunc(all, func(c command) bool { return strings.EqualFold(c.name, name) }); at >= 0 {
		return &all[at]
	}
	return nil
}

// command keeps the input if it cannot be run, to be put right.
func (m *model) command(name, argument string) {
	var err error
	switch c := commandNamed(name); {
	case c == nil:
		err = fmt.Errorf("there is no command %s: /help lists them, and a space before it sends it as a message", name)
	case c.takes == "" && argument != "":
		err = fmt.Errorf("%s takes nothing after it", name)
	default:
		err = c.run(m, argument)
	}
	if err != nil {
		m.screen.complain(err)
	} else {
		m.clearInput()
	}
}

func (m *model) help(string) error {
	lines := []string{keysHelp}
	for _, c := range commands() {
		lines = append(lines, fmt.Sprintf("  %-24s %s", c.name+" "+c.takes, c.help))
	}
	m.screen.paragraph(lines...)
	return nil
}

func (m *model) startAnew(string) error {
	if len(m.jobs) > 0 {
		return errors.New("something is still being sent: try again in a moment")
	} else if m.talk.running() {
		m.screen.note("The turn goes on in " + m.talk.id + ".")
	}
	m.talk.close()
	m.open(control.Listing{})
	return nil
}

// chooseModel takes effect at once, so that the very next message has it, and is taken back if the model cannot be used.
func (m *model) chooseModel(name string) error {
	before, terminal := m.Terminal.Model, m.Terminal
	m.Terminal.Model = name
	m.do(func() (change, error) {
		back := func() { m.Terminal.Model = before }
		settings, err := config.Load(string(m.Home))
		if err != nil {
			return back, err
		}
		services := settings.Services(terminal.Environ, terminal.Keys)
		if name, err = services.Choose(m.ctx, name); err == nil {
			_, err = services.Candidate(name)
		}
		if err != nil {
			return back, err
		}
		return func() { m.screen.note("The next turn uses " + name + ".") }, nil
	})
	return nil
}

// attach also takes a name as a terminal writes that of a dropped file: quoted, or with its spaces escaped.
func (m *model) attach(name string) error {
	if name == "" {
		m.Terminal.Attachments = nil
		m.screen.note("Nothing is attached.")
		return nil
	} else if _, err := os.Stat(name); err != nil {
		name = strings.ReplaceAll(strings.Trim(name, `'"`), `\ `, " ")
	}
	if user, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		name = filepath.Join(user, name[2:])
	}
	paths, err := m.Attachable(append(slices.Clone(m.Terminal.Attachments), name))
	if err == nil {
		m.Terminal.Attachments = slices.Compact(paths)
		m.screen.note(name + " goes with your next message.")
	}
	return err
}

func (m *model) status(string) error {
	state := &m.talk.state
	lines := []string{paint(bold, m.talk.id) + " " + safeLine(cmp.Or(state.Title, "new conversation"))}
	for _, task := range state.Ledger.Tasks {
		lines = append(lines, "  "+safeLine(fmt.Sprintf("%s %s: %s", projections.Label(task.Assignee, task.Index), task.Status, task.Title))+
			" "+paint(dim, safeLine(cmp.Or(task.Reason, task.Summary))))
	}
	for _, spender := range state.Spenders {
		lines = append(lines, "  "+paint(dim, safeLine(spender.Name+" used "+spending(spender.Usage))))
	}
	m.screen.paragraph(lines...)
	return nil
}

func (m *model) resume(string) error {
	if floor := &m.talk.state.Floor; !floor.Unfinished || floor.Waiting || m.talk.running() {
		m.screen.note("No turn is interrupted.")
	} else {
		m.act(func(ctx context.Context, turn *client.Turn) error { return turn.Resume(ctx) }, nil)
	}
	return nil
}

func (m *model) stop(argument string) error {
	if argument == "" {
		m.stopTurn()
		return nil
	}
	return m.onTask(argument, func(ctx context.Context, turn *client.Turn, task int) error {
		stopped, err := turn.StopTask(ctx, task)
		if err == nil && !stopped {
			err = fmt.Errorf("task %d is not running", task)
		}
		return err
	})
}

func (m *model) retry(argument string) error {
	return m.onTask(argument, func(ctx context.Context, turn *client.Turn, task int) error { return turn.Retry(ctx, task) })
}

// onTask takes a task's number, or its worker's name as the chat shows it.
func (m *model) onTask(argument string, do func(context.Context, *client.Turn, int) error) error {
	task, _ := strconv.Atoi(argument[strings.IndexByte(argument, '#')+1:])
	if m.talk.state.Ledger.Task(task) == nil {
		return errors.New("give a task's number, such as 2 for coder#2: /status lists them")
	}
	m.act(func(ctx context.Context, turn *client.Turn) error { return do(ctx, turn, task) }, nil)
	return nil
}
