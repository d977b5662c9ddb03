package connectors

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"orkas/providers"
)

// Verbatim is the URL, or else the command as a shell would take it, with the variables and the folder that it is given.
func (s Server) Verbatim() string {
	if s.URL != "" {
		lines := []string{s.URL}
		for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
			lines = append(lines, name+": "+s.Headers[name])
		}
		return strings.Join(lines, "\n")
	}
	quote := func(word string) string {
		quoted, err := syntax.Quote(word, syntax.LangBash)
		if err != nil {
			return fmt.Sprintf("%q", word)
		}
		return quoted
	}
	var words []string
	if s.Dir != "" {
		words = []string{"cd", quote(s.Dir), "&&"}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		words = append(words, quote(name)+"="+quote(s.Env[name]))
	}
	for _, word := range s.Command {
		words = append(words, quote(word))
	}
	return strings.Join(words, " ")
}

// Shown is Verbatim for a journal or a log. It leaves out only credentials and the values of headers, since a variable can decide what a command runs.
func (s Server) Shown() string { return s.withoutCredentials().Verbatim() }

func (s Server) withoutCredentials() Server {
	keys := s.secrets()
	mask := func(text string) string {
		for _, key := range keys {
			if len(key.Secret) >= providers.ShortestKey || s.URL != "" {
				text = strings.ReplaceAll(text, key.Secret, "…")
			}
		}
		return text
	}
	s.Command, s.Env, s.Headers, s.URL = slices.Clone(s.Command), maps.Clone(s.Env), withoutValues(s.Headers), mask(s.URL)
	for i, word := range s.Command {
		s.Command[i] = mask(word)
	}
	for name, value := range s.Env {
		if s.Env[name] = mask(value); secretName(name, value) && !strings.HasPrefix(value, "${") {
			s.Env[name] = "…"
		}
	}
	return s
}

// Masked is Shown without the value of any variable.
func (s Server) Masked() string {
	s = s.withoutCredentials()
	s.Env = withoutValues(s.Env)
	return s.Verbatim()
}

func withoutValues(values map[string]string) map[string]string {
	values = maps.Clone(values)
	for name := range values {
		values[name] = "…"
	}
	return values
}
