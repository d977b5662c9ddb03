package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// CLIs are the programs that an agent's file can name.
var CLIs = []string{"claude", "codex", "gemini", "opencode"}

// anyACP is the cli of any other program that speaks ACP.
const anyACP = "acp"

// Bridged reports whether a tool, or an entry of a list of them, is of those that Orkas lends to an external agent.
func Bridged(tool string) bool {
	return tool == "skill" || tool == "kb_search" || tool == allConnectors || strings.HasPrefix(tool, "mcp_")
}

// External is how another program's agent is started.
type External struct {
	// CLI is one of CLIs, or empty for any program that speaks ACP.
	CLI string `json:"cli,omitempty" yaml:"cli,omitempty"`
	// Command is that program with its arguments. With CLI it stands for the program's name alone.
	Command []string `json:"command,omitempty" yaml:"command,omitempty,flow"`
	// Env names the user's variables that it gets.
	Env []string `json:"env,omitempty" yaml:"env,omitempty,flow"`

	// fault counts only with a cli, since other programs' files have a command or an env of their own.
	fault error
}

func (a *Agent) setExternal(field string, value *yaml.Node) error {
	a.External = cmp.Or(a.External, &External{})
	switch x := a.External; field {
	case "cli":
		x.CLI = strings.ToLower(strings.Join(strings.FieldsFunc(value.Value, func(r rune) bool { return !unicode.IsLetter(r) }), ""))
		if x.CLI = cmp.Or(map[string]string{"claudecode": "claude", "geminicli": "gemini", "codexcli": "codex"}[x.CLI], x.CLI); x.CLI != anyACP && !slices.Contains(CLIs, x.CLI) {
			return a.Problem(field, fmt.Sprintf("cli must be one of %s, or acp beside the `command` of a program that speaks ACP; remove it for an ordinary agent", strings.Join(CLIs, ", ")))
		}
	case "command":
		if value.Kind == yaml.ScalarNode && !strings.ContainsAny(value.Value, `"'$|&;<>`) {
			x.Command = strings.Fields(value.Value)
		} else if value.Decode(&x.Command) != nil {
			x.Command = nil
		}
		if len(x.Command) == 0 || x.Command[0] == "" {
			x.fault = a.Problem(field, "command must be a list of a program and its arguments, such as [goose, acp]: no shell reads it")
		}
	default:
		names := []string{value.Value}
		listed := value.Kind == yaml.ScalarNode || value.Decode(&names) == nil
		x.Env = strings.FieldsFunc(strings.Join(names, ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		if !listed || slices.ContainsFunc(x.Env, func(name string) bool { return strings.ContainsAny(name, "=$:") }) {
			x.fault = a.Problem(field, "env must be a list of names, such as [OPENAI_API_KEY]: their values come from your terminal")
		}
	}
	return nil
}

func (a *Agent) settleExternal() error {
	x := a.External
	switch {
	case x == nil || x.CLI == "":
		a.External = nil
	case x.fault != nil:
		return x.fault
	case a.limit != nil: // passing over it would have the user trust a limit that is not there
		return &Problem{a.Path, a.limit.Line, a.limit.Value + " cannot limit another program's agent, which has tools of its own: " +
			"remove it, and set the limit in that program's settings or by its flags in `command`"}
	case x.CLI == anyACP && x.Command == nil:
		return a.Problem("cli", "cli: acp needs the program's `command`, such as [goose, acp]")
	case x.CLI == anyACP:
		x.CLI = ""
	}
	return nil
}

// DraftExternal returns the agent whose file would hold the fields of draft and start x.
func DraftExternal(draft Agent, x External) (*Agent, error) {
	if x.CLI == "" && len(x.Command) == 0 {
		return nil, fmt.Errorf("name one of %s, or the command of a program that speaks ACP", strings.Join(CLIs, ", "))
	}
	plain, err := DraftAgent(draft)
	if err != nil {
		return nil, err
	}
	x.CLI = cmp.Or(x.CLI, anyACP)
	fields, err := yaml.Marshal(x)
	if err != nil {
		return nil, err
	}
	agent, err := parseAgent("", strings.Replace(plain.Text, "\n---\n", "\n"+string(fields)+"---\n", 1))
	if problem, ok := errors.AsType[*Problem](err); ok {
		return nil, errors.New(problem.Cause)
	}
	return agent, err
}
