// Package connectors is the client of MCP servers: how they are set up and
// stored, how they are reached, and the tools by which agents use them.
package connectors

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"orkas/internal/config"
	"orkas/internal/home"
)

// The transports. A URL with none is tried as HTTP, and then as SSE.
const (
	Stdio = "stdio"
	HTTP  = "http"
	SSE   = "sse"
)

const (
	maxServers        = 200
	maxTimeoutSeconds = 24 * 60 * 60
)

// Server says how to reach an MCP server. Its texts may hold ${VARIABLES}.
type Server struct {
	Name      string `json:"name"`
	Transport string `json:"transport,omitempty"`

	Command []string          `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Dir     string            `json:"dir,omitempty"`

	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   OAuth             `json:"oauth,omitzero"`

	// Timeout is the seconds that a call may take, or 0 for the usual.
	Timeout  int  `json:"timeout,omitempty"`
	Disabled bool `json:"disabled,omitempty"`
}

// OAuth is what signing in cannot find out by itself.
type OAuth struct {
	ClientID     string   `json:"client_id,omitempty"`
	ClientSecret string   `json:"client_secret,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	CallbackPort uint16   `json:"callback_port,omitempty"`
}

// Setting is where and for whom connectors are used.
type Setting struct {
	Home      home.Home
	Environ   config.Environ
	Workspace string
}

// Connector is a server in a setting.
type Connector struct {
	Server
	Setting
	// Origin is empty for one that the user added, and else the file or the editor that named it.
	Origin string
}

// Custom checks a server that does not come from the catalogue, and gives its name the prefix of those.
func Custom(s Server) (_ Server, err error) {
	if s.Name, err = customName(s.Name); err != nil {
		return s, err
	}
	s.URL = strings.TrimSpace(s.URL)
	switch kind := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(s.Transport)); {
	case (len(s.Command) == 0) == (s.URL == ""):
		return s, errors.New("give either a command or a URL")
	case s.Timeout < 0 || s.Timeout > maxTimeoutSeconds:
		return s, errors.New("the timeout must be between a second and a day")
	case s.URL == "" && slices.Contains([]string{"", Stdio, "local"}, kind):
		s.Transport = Stdio
		return s, s.checkProgram()
	case s.URL != "" && slices.Contains([]string{"", "remote", HTTP, "streamablehttp", SSE}, kind):
		s.Transport = strings.TrimPrefix(strings.TrimPrefix(kind, "remote"), "streamable")
		return s, s.checkRemote()
	}
	return s, fmt.Errorf("the transport %q does not fit: a command is stdio, and a URL is http or sse", s.Transport)
}

func (s Server) checkProgram() error {
	if len(s.Headers) > 0 {
		return errors.New("headers are for a URL: give a command its secrets as environment variables")
	}
	for name := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("%q is not the name of an environment variable", name)
		}
	}
	return nil
}

func (s Server) checkRemote() error {
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %q has a character that HTTP does not allow", name)
		}
	}
	if address, err := url.Parse(s.URL); !strings.Contains(s.URL, "${") && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		return errors.New("the URL must be whole, and begin with https:// or http://")
	}
	return nil
}

// Anchored makes absolute the words of the command that are paths from a folder, since the program will not run there.
func (s Server) Anchored(folder string) Server {
	s.Command = slices.Clone(s.Command)
	for i, word := range s.Command {
		// A bare word is a program on PATH, or may be a subcommand that only happens to name a folder.
		if word == "" || filepath.IsAbs(word) || !strings.ContainsAny(word, `./\`) || i == 0 && filepath.Base(word) == word {
			continue
		} else if _, err := os.Stat(filepath.Join(folder, word)); err == nil && s.Dir == "" {
			s.Command[i] = filepath.Join(folder, word)
		}
	}
	if s.Dir != "" && !filepath.IsAbs(s.Dir) && !strings.HasPrefix(s.Dir, "${") && !strings.HasPrefix(s.Dir, "~") {
		s.Dir = filepath.Join(folder, s.Dir)
	}
	return s
}

// fingerprint changes with whatever decides which server is reached, and as whom.
func (c Connector) fingerprint() string {
	c.Disabled, c.Timeout = false, 0
	raw, _ := json.Marshal(c.Server) // strings always encode
	return digest(string(raw) + c.Origin)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
