package connectors

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"orkas/providers"
)

// resolved is the server with its variables filled in. The error names one that is not set.
func (c Connector) resolved() (s Server, err error) {
	fill := func(text string) string {
		var filled strings.Builder
		for {
			before, rest, _ := strings.Cut(text, "${")
			inner, after, closed := strings.Cut(rest, "}")
			if !closed {
				return filled.String() + text
			}
			name, fallback, optional := strings.Cut(strings.TrimPrefix(inner, "env:"), ":-")
			value := cmp.Or(map[string]string{"workspaceFolder": c.Workspace, "userHome": c.Environ.UserHome()}[name], c.Environ.Get(name), fallback)
			if value == "" && !optional {
				err = fmt.Errorf("it needs ${%s}, which is not set: set that variable, and start the turn again", name)
			}
			filled.WriteString(before + value)
			text = after
		}
	}
	fillPath := func(text string) string {
		if text == "~" || strings.HasPrefix(text, "~/") {
			return filepath.Join(c.Environ.UserHome(), fill(text[1:]))
		}
		return fill(text)
	}
	s = c.Server
	s.Command, s.Env, s.Headers = slices.Clone(s.Command), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, word := range s.Command {
		s.Command[i] = fillPath(word)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			values[name] = fill(value)
		}
	}
	s.Dir, s.URL, s.OAuth.ClientID, s.OAuth.ClientSecret = fillPath(s.Dir), fill(s.URL), fill(s.OAuth.ClientID), fill(s.OAuth.ClientSecret)
	return s, err
}

// secretName reports whether a variable, header, flag or parameter of this name holds a credential, and not the place of one.
func secretName(name, value string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '-' })
	if len(words) == 0 || slices.Contains([]string{"file", "path", "dir", "url", "type", "mode", "method"}, words[len(words)-1]) || filepath.IsAbs(value) && filepath.Ext(value) != "" {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"auth", "pat", "pass", "pwd"}, word) ||
			slices.ContainsFunc([]string{"key", "token", "secret", "password", "passwd", "credential", "credentials", "authorization", "cookie"},
				func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}

// secrets are the values in the server's texts that must stay out of the journal and off screens.
func (s Server) secrets() (keys []providers.Key) {
	keep := func(name, value string) {
		if !strings.Contains(value, "${") && value != "" {
			keys = append(keys, providers.Key{Label: s.Name + "'s " + name, Secret: value})
		}
	}
	named := func(name, value string) {
		if value = strings.TrimSpace(value); secretName(name, value) {
			keep(name, value[strings.LastIndexByte(value, ' ')+1:]) // without the Bearer
		}
	}
	within := func(text string) {
		if address, err := url.Parse(text); err == nil && address.Host != "" {
			password, _ := address.User.Password()
			keep("password", password)
			for pair := range strings.SplitSeq(address.RawQuery, "&") {
				name, value, _ := strings.Cut(pair, "=")
				named(name, value)
			}
		}
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			named(name, values[name])
			within(values[name])
		}
	}
	for i, word := range s.Command {
		if at := strings.IndexAny(word, "=:"); at > 0 && !IsURL(word) && plain(word[:at], '?') == word[:at] {
			named(word[:at], word[at+1:])
			within(word[at+1:])
		} else if strings.HasPrefix(word, "--") && i+1 < len(s.Command) && !strings.HasPrefix(s.Command[i+1], "-") {
			named(word, s.Command[i+1])
		}
		within(word)
	}
	within(s.URL)
	keep("client secret", s.OAuth.ClientSecret)
	return keys
}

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

// Masked is Verbatim without the values of variables and headers, or any other secret.
func (s Server) Masked() string {
	keys := s.secrets()
	mask := func(text string) string {
		for _, key := range keys {
			if len(key.Secret) >= providers.ShortestKey || s.URL != "" {
				text = strings.ReplaceAll(text, key.Secret, "…")
			}
		}
		return text
	}
	s.Command, s.Env, s.Headers, s.URL = slices.Clone(s.Command), maps.Clone(s.Env), maps.Clone(s.Headers), mask(s.URL)
	for i, word := range s.Command {
		s.Command[i] = mask(word)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name := range values {
			values[name] = "…"
		}
	}
	return s.Verbatim()
}
