package config

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const noFrontMatter = "an agent file starts with front matter: a --- line, its name and description, and another --- line"

// parseFrontMatter returns a Markdown file's fields, as keys and values in turn, and its body.
func parseFrontMatter(path, text string) (fields []*yaml.Node, body string, err error) {
	lines := strings.Split(withLF(text), "\n")
	if bad := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) }); bad >= 0 {
		return nil, "", &Problem{path, bad + 1, "this is not UTF-8 text: save the file as UTF-8"}
	}
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	start := max(slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" }), 0)
	if !isFence(lines[start]) {
		return nil, "", &Problem{path, start + 1, noFrontMatter}
	}
	lines[start] = "" // the other lines keep their numbers
	end := slices.IndexFunc(lines, isFence)
	if end < 0 {
		return nil, "", &Problem{path, start + 1, "the front matter never ends: add a --- line after it"}
	}
	var document yaml.Node
	front := strings.Join(lines[:end], "\n")
	if err := yaml.Unmarshal([]byte(front), &document); err != nil && yaml.Unmarshal([]byte(addQuotes(lines[:end])), &document) != nil {
		return nil, "", yamlProblem(path, front, err)
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, "", &Problem{path, 2, "the front matter must be `field: value` lines, with a name and a description"}
	}
	return document.Content[0].Content, strings.TrimSpace(strings.Join(lines[end+1:], "\n")), nil
}

// addQuotes mends what people really write and YAML refuses: a description with a colon in it, over one line or several, and a bare * for all tools.
func addQuotes(lines []string) string {
	lines = slices.Clone(lines)
	if at := slices.IndexFunc(lines, func(line string) bool { return strings.Join(strings.Fields(line), "") == "tools:*" }); at >= 0 {
		lines[at] = `tools: "*"`
	}
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.ToLower(line), "description:") })
	if at < 0 {
		return strings.Join(lines, "\n")
	}
	parts := []string{strings.TrimSpace(lines[at][len("description:"):])}
	for next := at + 1; next < len(lines) && !startsField(lines[next]); next++ {
		parts, lines[next] = append(parts, lines[next]), ""
	}
	text := strings.Join(parts, " ")
	if strings.IndexAny(text, `"'[{`) != 0 && !strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
		quoted, _ := json.Marshal(text) // a JSON string is a YAML one too
		lines[at] = "description: " + string(quoted)
	}
	return strings.Join(lines, "\n")
}

// startsField tells a field from the lines of an example dialogue in a description.
func startsField(line string) bool {
	name, _, found := strings.Cut(strings.ToLower(line), ":")
	return found && name != "" && strings.Trim(name, variableCharacters+"-") == "" && !strings.Contains(name, " ") &&
		!slices.Contains([]string{"user", "assistant", "context", "example", "examples"}, name)
}
