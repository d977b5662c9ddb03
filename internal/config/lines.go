package config

import (
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"
)

// lineOf returns the line of a TOML document that sets key.
func lineOf(text []byte, key []string) int {
	var parser unstable.Parser
	parser.Reset(text)
	var table []string
	for parser.NextExpression() {
		expression := parser.Expression()
		var path []string
		line := 1
		for parts := expression.Key(); parts.Next(); {
			path, line = append(path, string(parts.Node().Data)), parser.Shape(parts.Node().Raw).Start.Line
		}
		if expression.Kind != unstable.KeyValue {
			table = path
			continue
		}
		// A shorter path that matches is an inline table with the key in it.
		if path = slices.Concat(table, path); len(path) <= len(key) && slices.Equal(path, key[:len(path)]) {
			return line
		}
	}
	return 1
}
