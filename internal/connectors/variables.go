package connectors

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"orkas/providers"
)

// resolved is the server with its variables filled in. The error names one that is not set.
func (c Connector) resolved() (Server, error) { return c.resolve(func(string, string) {}) }

// resolve also tells used of each variable that it fills in.
func (c Connector) resolve(used func(name, value string)) (s Server, err error) {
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
			used(name, value)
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
			password, given := address.User.Password()
			if !given && strings.HasPrefix(address.Scheme, "http") {
				password = address.User.Username() // a token stands there alone
			}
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
		if at := strings.IndexAny(word, "=:"); at > 0 && !IsURL(word) && providers.Plain(word[:at], '?') == word[:at] {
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
