package skillfile

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"orkas/events"
)

// OneLine makes a description fit a line of a prompt, with nothing in it that a reader cannot see.
func OneLine(text string) string {
	line := make([]byte, 0, min(len(text), MaxDescription+utf8.UTFMax))
	for _, r := range text {
		switch {
		case len(line) > MaxDescription:
			return events.Clip(string(line), MaxDescription)
		case ' ' < r && r < unicode.MaxASCII:
			line = append(line, byte(r))
		case r == ' ' || unicode.IsSpace(r) || unicode.IsControl(r):
			if len(line) > 0 && line[len(line)-1] != ' ' {
				line = append(line, ' ')
			}
		case r == '\u200c' || r == '\u200d' || !unicode.Is(unicode.Cf, r): // the joiners are part of some scripts' spelling
			line = utf8.AppendRune(line, r)
		}
	}
	return events.Clip(strings.TrimSuffix(string(line), " "), MaxDescription)
}

func isWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || unicode.IsMark(r)
}

// Normalise returns a name as it is compared and shown: lower-case words joined by hyphens. It is safe as a folder's name.
func Normalise(name string) string {
	name = strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isWord(r) }), "-")
	if runes := []rune(name); len(runes) > maxNameRunes {
		return strings.TrimRight(string(runes[:maxNameRunes]), "-")
	}
	return name
}

// Draft returns the text of a SKILL.md.
func Draft(name, description, body string) (string, error) {
	if name, description = Normalise(name), OneLine(description); name == "" || description == "" {
		return "", errors.New("a skill needs a name of letters and digits, and a description that says when to use it")
	}
	front, err := yaml.Marshal(struct{ Name, Description string }{name, description})
	return "---\n" + string(front) + "---\n" + strings.TrimSpace(body) + "\n", err
}
