package connectors

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes holds a ~/.claude.json, which has much else in it.
const maxFileBytes = 32 << 20

// entry is a server as Claude Code, Claude Desktop, Cursor, Gemini CLI, VS Code and OpenCode write one.
type entry struct {
	Type, Transport, Cwd      string
	URL, HTTPURL, ServerURL   string
	Command                   words
	Args                      []scalar
	Env, Environment, Headers map[string]scalar
	Timeout                   json.Number
	Disabled                  bool
	Enabled                   *bool
	// OAuth may be false.
	OAuth json.RawMessage
}

// scalar is a text that may have been written as a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	if bytes.ContainsAny(raw[:1], `"[{n`) {
		return json.Unmarshal(raw, (*string)(s))
	}
	*s = scalar(raw)
	return nil
}

// words is a list that may have been written as its one member.
type words []string

func (w *words) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		raw = slices.Concat([]byte("["), raw, []byte("]"))
	}
	return json.Unmarshal(raw, (*[]string)(w))
}

// Parse reads the servers of an mcpServers file, in order of name. One that cannot be used is skipped, with the reason.
func Parse(file io.Reader) (servers []Server, skipped []string, err error) {
	entries, err := readEntries(file)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		server, err := readEntry(name, entries[name])
		if err == nil && slices.ContainsFunc(servers, func(other Server) bool { return other.Name == server.Name }) {
			err = fmt.Errorf("another is named %s too: rename one", server.Name)
		}
		if err != nil {
			skipped = append(skipped, fmt.Sprintf("the server %q is skipped: %v", name, err))
		} else {
			servers = append(servers, server)
		}
	}
	return servers, skipped, nil
}

func readEntries(file io.Reader) (map[string]json.RawMessage, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxFileBytes {
		return nil, fmt.Errorf("it is larger than %d MiB: copy its mcpServers to a file of their own", maxFileBytes>>20)
	} else if !json.Valid(text) {
		text = withoutComments(text)
	}
	var top struct{ MCPServers, Servers, MCP map[string]json.RawMessage }
	if err := json.Unmarshal(text, &top); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
		}
		return nil, errors.New(`it must be an object whose "mcpServers" maps names to servers`)
	}
	entries := top.MCPServers
	if inner := top.MCP["servers"]; entries == nil && json.Unmarshal(inner, &entries) != nil {
		if entries = top.Servers; entries == nil {
			entries = top.MCP
		}
	}
	if entries == nil { // the map alone, as READMEs show it
		_ = json.Unmarshal(text, &entries)
		maps.DeleteFunc(entries, func(name string, raw json.RawMessage) bool { _, err := readEntry(name, raw); return err != nil })
		if len(entries) == 0 {
			return nil, errors.New(`it has no "mcpServers"`)
		}
	}
	if len(entries) > maxServers {
		return nil, fmt.Errorf("it has %d servers, and the limit is %d", len(entries), maxServers)
	}
	return entries, nil
}

// withoutComments also drops trailing commas, and keeps the numbers of lines.
func withoutComments(text []byte) []byte {
	for _, extra := range []string{`//[^\n]*|/\*(?s:.*?)\*/`, `,\s*[\]}]`} {
		text = regexp.MustCompile(`"(?:\\.|[^"\\])*"|`+extra).ReplaceAllFunc(text, func(found []byte) []byte {
			switch found[0] {
			case '/':
				return bytes.Repeat([]byte("\n"), bytes.Count(found, []byte("\n")))
			case ',':
				return found[1:]
			}
			return found
		})
	}
	return text
}

func readEntry(name string, raw json.RawMessage) (Server, error) {
	var e entry
	if bytes.Contains(raw, []byte("{env:")) { // OpenCode's variables have no $
		raw = bytes.ReplaceAll(bytes.ReplaceAll(raw, []byte("${env:"), []byte("{env:")), []byte("{env:"), []byte("${env:"))
	}
	if err := json.Unmarshal(raw, &e); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(strings.ToLower(mismatch.Field), "it"), mismatch.Value)
		}
		return Server{}, err
	}
	s := Server{
		Name: name, Transport: cmp.Or(e.Type, e.Transport), Command: slices.DeleteFunc(e.Command, func(word string) bool { return word == "" }), Dir: e.Cwd,
		URL: cmp.Or(e.HTTPURL, e.URL, e.ServerURL), Env: texts(e.Env, e.Environment), Headers: texts(e.Headers), Disabled: e.Disabled || e.Enabled != nil && !*e.Enabled,
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			values[name] = braced(value)
		}
	}
	if len(s.Command) > 0 {
		for _, word := range e.Args {
			s.Command = append(s.Command, string(word))
		}
	}
	timeout, _ := e.Timeout.Float64() // 0 if there is none
	if timeout >= 1000 {              // most write milliseconds, and some seconds
		timeout /= 1000
	}
	s.Timeout = int(math.Ceil(min(timeout, maxTimeoutSeconds)))
	var oauth struct {
		ClientID, ClientSecret string
		Scopes, Scope          words
		CallbackPort           uint16
	}
	if json.Unmarshal(e.OAuth, &oauth) == nil {
		s.OAuth = OAuth{oauth.ClientID, oauth.ClientSecret, strings.Fields(strings.Join(append(oauth.Scopes, oauth.Scope...), " ")), oauth.CallbackPort}
	}
	return Custom(s)
}

// braced takes a last word of the form $NAME for a variable, as Gemini CLI does. Any other $ may be part of a password.
func braced(value string) string {
	at := strings.LastIndexByte(value, ' ') + 1
	name, marked := strings.CutPrefix(value[at:], "$")
	if !marked || name == "" || name[0] < 'A' || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") != "" {
		return value
	}
	return value[:at] + "${" + name + "}"
}

func texts(all ...map[string]scalar) map[string]string {
	merged := map[string]string{}
	for _, values := range all {
		for name, value := range values {
			merged[name] = string(value)
		}
	}
	return merged
}
