package connectors

import (
	"fmt"
	"maps"
	"regexp"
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
	keys, addresses := s.secrets(), regexp.MustCompile(`://\S+`)
	mask := func(text string) string {
		for _, key := range keys {
			if len(key.Secret) >= providers.ShortestKey {
				text = strings.ReplaceAll(text, key.Secret, "…")
			}
		}
		return addresses.ReplaceAllStringFunc(text, maskAddress)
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

// tokenBytes is the length from which a step of a URL's path that has a digit is taken for a token.
const tokenBytes = 20

// maskAddress takes a URL from its :// on, and hides each part that can hold a credential, whatever that is called.
func maskAddress(address string) string {
	hide := func(part string) string {
		if part == "" || strings.Contains(part, "${") {
			return part
		}
		return "…"
	}
	place, query, queried := strings.Cut(strings.TrimPrefix(address, "://"), "?")
	steps, pairs := strings.Split(place, "/"), strings.Split(query, "&")
	for i, step := range steps {
		if at := strings.LastIndexByte(step, '@'); i == 0 && at >= 0 {
			steps[i] = hide(step[:at]) + step[at:]
		} else if i > 0 && len(step) >= tokenBytes && strings.ContainsAny(step, "0123456789") {
			steps[i] = hide(step)
		}
	}
	for i, pair := range pairs {
		value := strings.IndexByte(pair, '=') + 1
		pairs[i] = pair[:value] + hide(pair[value:])
	}
	if address = "://" + strings.Join(steps, "/"); queried {
		address += "?" + strings.Join(pairs, "&")
	}
	return address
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
