package external

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/launcher"
	"orkas/providers"
)

// cli is how one of config.CLIs is started and spoken to.
type cli struct {
	title, install string
	args           []string
	speak          func(link) session
	// settings are the variables that say where it keeps its own.
	settings []string
}

func cliNamed(name string) cli {
	switch name {
	case "claude":
		return cli{"Claude Code", "@anthropic-ai/claude-code", strings.Fields(
			"--print --verbose --input-format stream-json --output-format stream-json --include-partial-messages --permission-prompt-tool stdio",
		), newClaude, []string{"CLAUDE_CONFIG_DIR"}}
	case "codex":
		return cli{"Codex", "@openai/codex", []string{"app-server"}, newCodex, []string{"CODEX_HOME"}}
	case "gemini":
		return cli{"Gemini CLI", "@google/gemini-cli", []string{"--acp"}, newACP, []string{"GEMINI_CLI_HOME"}}
	case "opencode":
		return cli{"OpenCode", "opencode-ai", []string{"acp"}, newACP, []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"}}
	}
	return cli{speak: newACP}
}

// places lead any program to its settings, and to the keyring that has its login.
var places = []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "TMPDIR", "TEMP", "TMP"}

// Category is that of the consent to start an external agent, and of what it asks to do.
const Category = "external"

// Launch is how an agent would be started in one workspace.
type Launch struct {
	// Name is the program's, for people.
	Name       string
	agent, cli string
	passed     []string
	project    project
	program    launcher.Program
	speak      func(link) session
}

// Plan finds an external agent's program, and starts nothing.
func Plan(agent *config.Agent, environ config.Environ, workspace string) (*Launch, error) {
	x, known := agent.External, cliNamed(agent.External.CLI)
	argv := slices.Concat(x.Command, known.args)
	if x.Command == nil {
		argv = slices.Insert(argv, 0, x.CLI)
	} else if rest, ok := strings.CutPrefix(argv[0], "~/"); ok {
		argv[0] = filepath.Join(environ.UserHome(), rest)
	}
	l := &Launch{Name: cmp.Or(x.CLI, filepath.Base(argv[0])), agent: agent.Name, cli: x.CLI, passed: x.Env, speak: known.speak}
	l.program = launcher.Program{Argv: argv, Dir: workspace, Environ: environ}
	for _, name := range slices.Concat(places, known.settings, x.Env) {
		if value := environ.Get(name); value != "" {
			l.program.Extra = append(l.program.Extra, name+"="+value)
		}
	}
	var err error
	if argv[0], err = l.program.Path(); err != nil && x.Command == nil {
		return nil, fmt.Errorf("%s is not on the PATH: `npm install -g %s` installs it", x.CLI, known.install)
	} else if err != nil {
		return nil, err
	}
	l.project, err = readProject(workspace, x.CLI, argv)
	return l, err
}

// Unchanged returns nil while the workspace's files for the program are those that Concern speaks of.
func (l *Launch) Unchanged() error {
	now, err := readProject(l.program.Dir, l.cli, l.program.Argv)
	if err == nil && now != l.project {
		return fmt.Errorf("it was not started, since the workspace's %s changed while the user was asked: try again", cmp.Or(now.names, l.project.names))
	}
	return err
}

// Command is what will be run, with quotes around a word that needs them to be read as one.
func (l *Launch) Command() string {
	words := slices.Clone(l.program.Argv)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r == ' ' || r == '"' || !unicode.IsPrint(r) }) {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

// Concern is why the user is asked first. An answer that lasts is for this agent, command, variables and workspace alone,
// and for what the workspace's files for the program hold now.
func (l *Launch) Concern() events.Concern {
	given := ""
	if len(l.passed) > 0 {
		given = ", with " + strings.Join(l.passed, ", ")
	}
	concern := events.Concern{
		Category: Category, Lasting: true, Pattern: fmt.Sprintf("%s%s in %s%s", patternOf(l.agent), l.Command(), l.program.Dir, given),
		Reason: fmt.Sprintf("it starts %s outside the sandbox%s: it can do whatever you can, and only its own checks apply", l.Name, given),
	}
	if p := l.project; p.names != "" {
		concern.Pattern += fmt.Sprintf(", while %s stay as they were (%s)", p.names, p.digest)
		concern.Reason += fmt.Sprintf("; it may run what is in this workspace's %s, so a change there asks again", p.names)
	}
	return concern
}

func patternOf(agent string) string { return agent + " may run outside the sandbox as " }

// Secrets are the values of the variables that a team's external agents get, where the name says that it is one.
func Secrets(team config.Team, environ config.Environ) (keys []providers.Key) {
	for _, agent := range team {
		if agent.External == nil {
			continue
		}
		for _, name := range agent.External.Env {
			if slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS"}, func(word string) bool { return strings.Contains(strings.ToUpper(name), word) }) {
				keys = append(keys, providers.Key{Label: name, Secret: environ.Get(name)})
			}
		}
	}
	return keys
}
