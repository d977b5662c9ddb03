package connectors

import (
	"fmt"
	"strings"

	"orkas/providers"

	"mvdan.cc/sh/v3/shell"
)

// IsURL reports whether what a user typed is meant as an address, and not as a command.
func IsURL(typed string) bool {
	scheme, _, found := strings.Cut(strings.TrimSpace(typed), "://")
	return found && providers.Plain(scheme, '?') == scheme
}

// Words splits a command line as a shell would, and leaves its variables to be filled in when it is run.
func Words(line string) ([]string, error) {
	words, err := shell.Fields(strings.ReplaceAll(line, "\r\n", "\n"), func(name string) string {
		return map[bool]string{true: "${" + name + "}"}[name != "IFS"]
	})
	if err != nil {
		return nil, fmt.Errorf("the command cannot be read (%w): give one program and its arguments, since no shell runs it", err)
	}
	return words, nil
}

// Pairs reads entries of the form NAME=VALUE or NAME: VALUE. A name alone stands for the variable of that name.
func Pairs(entries []string) map[string]string {
	pairs := map[string]string{}
	for _, entry := range entries {
		entry = strings.TrimSpace(entry)
		if at := strings.IndexAny(entry, "=:"); at >= 0 {
			pairs[strings.TrimSpace(entry[:at])] = strings.TrimSpace(entry[at+1:])
		} else if entry != "" {
			pairs[entry] = "${" + entry + "}"
		}
	}
	return pairs
}
