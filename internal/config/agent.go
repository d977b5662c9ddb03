package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"orkas/events"
	"orkas/internal/forms"
)

const maxNameLength = 64

// Agent is an agent's Markdown file: YAML front matter, then its prompt.
type Agent struct {
	Name        string `json:"name" yaml:"name"`
	Description string `json:"description" yaml:"description"`
	// Model is empty for the turn's own.
	Model string `json:"model,omitempty" yaml:"model,omitempty"`
	// Tools is nil for all the ordinary ones. Denied are taken from it.
	Tools  []string `json:"tools" yaml:"-"`
	Denied []string `json:"disallowed_tools,omitempty" yaml:"-"`
	// Interactive agents keep the floor when the commander hands off to them.
	Interactive bool        `json:"interactive" yaml:"interactive,omitempty"`
	Skills      AgentSkills `json:"skills,omitzero" yaml:"-"`
	// External is set for another program's agent.
	External *External `json:"external,omitempty" yaml:"-"`
	// MaxSteps is 0 for the team's own limit.
	MaxSteps int    `json:"max_steps,omitempty" yaml:"-"`
	Prompt   string `json:"-" yaml:"-"`
	// Path is empty for an agent that is built in, and Text the whole file.
	Path string `json:"path,omitempty" yaml:"-"`
	Text string `json:"-" yaml:"-"`

	// lines has the line of each field in the file.
	lines map[string]int
	// limit is the key of a field that only an agent of Orkas's own can be held to.
	limit *yaml.Node
}

// Problem reports a fault in one of the agent's fields.
func (a *Agent) Problem(field, cause string) error {
	return &Problem{a.Path, cmp.Or(a.lines[field], 1), cause}
}

func parseAgent(path, text string) (*Agent, error) {
	if len(text) > maxFileBytes {
		return nil, errTooLarge("the agent's file")
	}
	fields, prompt, err := parseFrontMatter(path, text)
	if err != nil {
		return nil, err
	}
	a := &Agent{
		Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Prompt: prompt,
		Path: path, Text: text, lines: map[string]int{},
	}
	for pair := range slices.Chunk(fields, 2) {
		if err := a.set(pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	// Another program's name for a model, such as sonnet or inherit, means the turn's own.
	if a.Name = strings.ReplaceAll(strings.ToLower(a.Name), ".", "-"); !strings.Contains(a.Model, "/") {
		a.Model = ""
	}
	return a, cmp.Or(a.validate(), a.settleExternal())
}

// set takes one field. Those that Orkas does not know are left for other programs.
func (a *Agent) set(key, value *yaml.Node) (err error) {
	field := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(key.Value))
	if a.lines[field] != 0 {
		return &Problem{a.Path, key.Line, field + " is set twice: remove one"}
	}
	a.lines[field] = key.Line
	ok := true
	switch field {
	case "name", "description", "model":
		target := map[string]*string{"name": &a.Name, "description": &a.Description, "model": &a.Model}[field]
		if value.Decode(target) != nil {
			return a.Problem(field, field+" must be text: put quotes around it")
		}
		*target = strings.Join(strings.Fields(*target), " ")
	case "interactive":
		if a.Interactive, ok = forms.YesOrNo(value.Value); !ok {
			return a.Problem(field, "interactive must be true or false")
		}
	case "skills":
		return a.setSkills(value)
	case "cli", "command", "env":
		return a.setExternal(field, value)
	case "maxturns":
		if a.MaxSteps, err = strconv.Atoi(value.Value); err != nil || a.MaxSteps < 1 {
			return a.Problem(field, key.Value+" must be a whole number from 1 up")
		}
		a.limit = key
	case "permissionmode":
		if strings.EqualFold(value.Value, "plan") {
			a.Denied, a.limit = append(a.Denied, writingTools...), key
		}
	case "tools", "allowedtools":
		if ok = a.setTools(value); a.Tools != nil || value.Kind == yaml.MappingNode {
			a.limit = key
		}
	case "disallowedtools":
		var names []string
		names, ok = toolList(value)
		a.Denied = append(a.Denied, translateTools(names, true)...)
		if slices.ContainsFunc(names, func(name string) bool { return !Bridged(name) }) {
			a.limit = key
		}
	default:
		if strings.Contains(field, "tool") {
			// Passing over it would give the agent tools that the user meant to keep from it.
			return a.Problem(field, fmt.Sprintf("%s is not a field: list the tools that the agent may use in `tools`", key.Value))
		}
	}
	if !ok {
		return a.Problem(field, key.Value+" must be a list of names, such as [read_file, bash]")
	}
	return nil
}

func (a *Agent) validate() error {
	foreign := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && r != '-' && r != '_'
	}
	_, _, named := splitModel(a.Model)
	switch {
	case a.Name == events.User || a.Name == events.Commander:
		return a.Problem("name", fmt.Sprintf("the name %q is reserved: choose another", a.Name))
	case a.Name == "" || a.Name[0] == '_' || strings.ContainsFunc(a.Name, foreign) || utf8.RuneCountInString(a.Name) > maxNameLength:
		return a.Problem("name", fmt.Sprintf("the name %q must be up to %d letters, digits, - and _, and not start with _", a.Name, maxNameLength))
	case a.Description == "":
		return a.Problem("description", "the description is missing: add one that tells the commander when to use this agent")
	case a.Model != "" && !named:
		return a.Problem("model", `model must be "provider/model", or left out for the turn's own`)
	}
	return nil
}
