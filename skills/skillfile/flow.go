package skillfile

import (
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// maxYAMLBytes bounds what the YAML library is given, which may take hundreds of times as much memory.
const maxYAMLBytes = 64 << 10

// readFlow reads front matter that is one mapping in braces.
func readFlow(text string) map[string]string {
	fields := map[string]string{}
	if len(text) > maxYAMLBytes {
		for entry := range flowEntries(text) {
			name, value, _ := strings.Cut(entry, ":")
			if key := fieldKey(strings.Trim(name, "\"' \t\n")); used(key) {
				fields[key] = scalar(strings.TrimSpace(value))
			}
		}
	} else if node := readYAML(text); node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			fields[fieldKey(pair[0].Value)] = pair[1].Value
		}
	}
	return fields
}

// flowEntries splits a mapping at its own commas.
func flowEntries(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var quote, last byte
		for i, start, depth := 0, strings.IndexByte(text, '{')+1, 0; i < len(text); i++ {
			switch c := text[i]; {
			case quote == '"' && c == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
				i++
			case quote != 0:
				if c == quote {
					quote = 0
				}
			case (c == '"' || c == '\'') && strings.IndexByte("{[,:", last) >= 0:
				quote = c
			case c == '{' || c == '[':
				depth++
			case depth == 1 && (c == ',' || c == '}'):
				if !yield(text[start:i]) || c == '}' {
					return
				}
				start = i + 1
			case c == '}' || c == ']':
				depth--
			}
			if i < len(text) && text[i] > ' ' {
				last = text[i]
			}
		}
	}
}

// readYAML gives an empty node for what is too long or not YAML. Decoding into a map would compare every two keys.
func readYAML(text string) *yaml.Node {
	var document yaml.Node
	if len(text) > maxYAMLBytes || yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return &yaml.Node{}
	}
	return document.Content[0]
}
