package connectors

import (
	"fmt"
	"strings"

	"orkas/providers"
)

const (
	customPrefix = "custom_"
	maxNameBytes = 40
	// maxToolNameBytes is what model APIs take.
	maxToolNameBytes = 64
)

// customName has no two underscores in a row, which is what parts a server's name from a tool's.
func customName(typed string) (string, error) {
	words := strings.FieldsFunc(providers.Plain(strings.ToLower(strings.TrimSpace(typed)), '-'), func(r rune) bool { return r == '_' })
	name := strings.Trim(strings.TrimPrefix(strings.Join(words, "_"), customPrefix), "-_")
	if name == "" || len(name) > maxNameBytes {
		return typed, fmt.Errorf("%q cannot name a connector: use 1 to %d letters, digits, - and _", typed, maxNameBytes)
	}
	return customPrefix + name, nil
}

// offeredName is a tool's name for a model. One that had to be changed ends in a hash, so that it is no other's.
func offeredName(server, tool string) string {
	name := "mcp__" + server + "__" + tool
	if safe := providers.Plain(name, '_'); safe != name || len(name) > maxToolNameBytes {
		return safe[:min(len(safe), maxToolNameBytes-9)] + "_" + digest(name)[:8]
	}
	return name
}
