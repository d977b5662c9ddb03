package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"orkas/events"
)

const maxNameLength = 64

// Agent is an agent's Markdown file: YAML front matter, then its prompt.
type Agent struct {
	Name        string
	Description string
	// Model is empty for the turn's own.
	Model string
	// Tools is nil for all the ordinary ones.
	Tools  []string
	Prompt string

	path string
	// lines has the line of each field in the file.
	lines map[string]int
}

// Problem reports a fault in one of the agent's fields.
func (a *Agent) Problem(field, cause string) error {
	return &Problem{a.path, cmp.Or(a.lines[field], 1), cause}
}

func parseAgent(path, text string) (*Agent, error) {
	front, prompt, err := splitFrontMatter(path, text)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(front), &document); err != nil {
		return nil, yamlProblem(path, front, err)
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, &Problem{path, 2, "the front matter must be `field: value` lines, with a name and a description"}
	}
	a := &Agent{
		Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Prompt: prompt,
		path: path, lines: map[string]int{},
	}
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		if err := a.set(pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	a.Name = strings.ToLower(a.Name)
	return a, a.validate()
}

// splitFrontMatter keeps the front matter's lines at their numbers in the file.
func splitFrontMatter(path, text string) (front, body string, err error) {
	lines := strings.Split(withLF(text), "\n")
	if bad := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) }); bad >= 0 {
		return "", "", &Problem{path, bad + 1, "this is not UTF-8 text: save the file as UTF-8"}
	}
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	start := max(slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" }), 0)
	if !isFence(lines[start]) {
		return "", "", &Problem{path, start + 1, "an agent file starts with front matter: a --- line, its name and description, and another --- line"}
	}
	lines[start] = ""
	end := slices.IndexFunc(lines, isFence)
	if end < 0 {
		return "", "", &Problem{path, start + 1, "the front matter never ends: add a --- line after it"}
	}
	return strings.Join(lines[:end], "\n"), strings.TrimSpace(strings.Join(lines[end+1:], "\n")), nil
}

// set takes one field. Those that Orkas does not know are left for other programs.
func (a *Agent) set(key, value *yaml.Node) error {
	field := strings.ToLower(key.Value)
	if a.lines[field] != 0 {
		return &Problem{a.path, key.Line, field + " is set twice: remove one"}
	}
	a.lines[field] = key.Line
	if target := map[string]*string{"name": &a.Name, "description": &a.Description, "model": &a.Model}[field]; target != nil {
		if value.Decode(target) != nil {
			return a.Problem(field, field+" must be text: put quotes around it")
		}
		*target = strings.Join(strings.Fields(*target), " ")
	}
	if field != "tools" {
		if strings.Contains(field, "tool") {
			// Passing over it would give the agent tools that the user meant to keep from it.
			return a.Problem(field, fmt.Sprintf("%s is not a field: list the tools that the agent may use in `tools`", key.Value))
		}
		return nil
	}
	// An empty value is no tools at all: a list is never widened.
	listed := []string{value.Value}
	if value.Kind != yaml.ScalarNode && value.Decode(&listed) != nil {
		return a.Problem(field, "tools must be a list of names, such as [read_file, bash]")
	}
	a.Tools = append([]string{}, strings.FieldsFunc(strings.ToLower(strings.Join(listed, ",")), func(r rune) bool {
		return r == ',' || r == ';' || unicode.IsSpace(r)
	})...)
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
