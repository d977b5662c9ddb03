// Package skillfile finds Agent Skills folders and reads their SKILL.md as people really write it.
package skillfile

import (
	"cmp"
	"errors"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"orkas/internal/forms"
)

// Name is the file that makes a folder a skill.
const Name = "SKILL.md"

const (
	maxNameRunes = 64
	// MaxDescription is the specification's limit. A longer one is cut.
	MaxDescription = 1024
)

var errUnclosed = errors.New("the front matter never ends: add a --- line after it")

// Front is what Orkas uses of a skill's front matter.
type Front struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Manual is disable-model-invocation.
	Manual bool `json:"manual,omitempty"`
}

// Parse reads a SKILL.md. The name defaults to the folder's, and the description to the first paragraph.
func Parse(folder, text string) (front Front, body string, err error) {
	if text = decode(text); strings.ContainsRune(text, 0) {
		return front, "", errors.New("it is not text: save it as UTF-8")
	}
	lines, body, err := split(text)
	if err != nil {
		return front, "", err
	}
	fields := readFields(lines)
	front.Name = strings.Clone(cmp.Or(Normalise(uncomment(fields["name"])), Normalise(folder))) // or it would keep the text in memory
	front.Manual, _ = forms.YesOrNo(uncomment(fields["disablemodelinvocation"]))
	if front.Description = OneLine(fields["description"] + " " + fields["whentouse"]); front.Description == "" {
		front.Description = OneLine(firstParagraph(body))
	}
	if front.Name == "" {
		err = errors.New("it has no name: add `name:` to its front matter")
	} else if front.Description == "" {
		err = errors.New("it has no description: add `description:` to its front matter")
	}
	return front, body, err
}

func decode(text string) string {
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		text, _, _ = transform.String(utf.BOMOverride(transform.Nop), text)
	}
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"), "\r", "\n")
}

func split(text string) (front []string, body string, err error) {
	text = strings.TrimSpace(text)
	if comment, ok := strings.CutPrefix(text, "<!--"); ok {
		_, text, _ = strings.Cut(comment, "-->")
		text = strings.TrimSpace(text)
	}
	line, rest, _ := strings.Cut(text, "\n")
	if !isFence(line) {
		return nil, text, nil
	}
	for rest != "" {
		if line, rest, _ = strings.Cut(rest, "\n"); isFence(line) {
			return front, strings.TrimSpace(rest), nil
		}
		front = append(front, line)
	}
	return nil, "", errUnclosed
}

func isFence(line string) bool {
	return strings.HasPrefix(line, "---") && strings.Trim(line, "- \t") == ""
}

// readFields reads each top-level field alone, so that one that is not valid YAML spoils no other.
// Its keys are in lower case, without - and _.
func readFields(lines []string) map[string]string {
	values := map[string][]string{}
	key, margin := "", -1
	for _, line := range lines {
		content := strings.TrimLeft(line, " \t")
		indent := len(line) - len(content)
		if content == "" || content[0] == '#' && indent <= max(margin, 0) {
			continue
		} else if margin < 0 && content[0] == '{' {
			return readFlow(strings.Join(lines, "\n"))
		} else if margin < 0 {
			margin = indent
		}
		name, value, found := strings.Cut(content, ":")
		if name = strings.Trim(name, `"' `); found && indent <= margin && name != "" && !strings.ContainsFunc(name, foreignToKeys) {
			key = fieldKey(name)
			values[key] = []string{value}
		} else if used(key) {
			values[key] = append(values[key], content)
		}
	}
	fields := map[string]string{}
	for key, value := range values {
		if used(key) {
			fields[key] = scalar(strings.TrimSpace(strings.Join(value, "\n ")))
		}
	}
	return fields
}

func foreignToKeys(r rune) bool { return r > unicode.MaxASCII || !isWord(r) && r != '-' }

func fieldKey(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "-", ""), "_", "")
}

func used(key string) bool {
	return key == "name" || key == "description" || key == "whentouse" || key == "disablemodelinvocation"
}

// scalar reads a value as YAML would, give or take white space, and as plain text where YAML would refuse it.
func scalar(value string) string {
	if value == "" || value == "null" || value == "~" {
		return ""
	}
	first, rest, _ := strings.Cut(value, "\n")
	switch quote := value[:1]; quote {
	case "|", ">":
		if strings.Trim(uncomment(first[1:]), "+-0123456789") == "" {
			return rest
		}
	case `"`, `'`:
		inner, closed := strings.CutSuffix(value[1:], quote)
		if closed && !strings.ContainsAny(inner, quote+`\`) {
			return inner
		} else if node := readYAML(value); node.Kind == yaml.ScalarNode {
			return node.Value
		} else if closed {
			return inner
		}
	}
	return value
}

// uncomment is not for descriptions, whose authors mean "issue #12" as text.
func uncomment(value string) string {
	value, _, _ = strings.Cut(value, " #")
	return strings.TrimSpace(value)
}

func firstParagraph(body string) string {
	var title string
	var paragraph []string
	for line := range strings.Lines(body) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			paragraph = append(paragraph, line)
		} else if len(paragraph) > 0 {
			break
		} else {
			title = cmp.Or(title, strings.TrimLeft(line, "# "))
		}
	}
	return cmp.Or(strings.Join(paragraph, " "), title)
}
