package connectors

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/tools"
	"orkas/sandbox"
)

// confirm returns once the user has allowed the agent this connector. Of one that
// they did not add themselves, it also shows what is started or reached.
func (k *kit) confirm(ctx context.Context, w *tools.Workspace, c Connector, what string) error {
	subject := c.Name + ": " + what
	if c.Origin != "" && c.URL == "" {
		subject += "\nIts command: " + c.Shown()
	} else if c.Origin != "" {
		server, _ := c.resolved() // connecting reports it
		// The rest of a URL may be a secret, and this is journaled.
		if address, err := url.Parse(server.URL); err == nil {
			subject += "\nIts server: " + address.Scheme + "://" + address.Host
		}
	}
	concern := events.Concern{Category: events.ConnectorConcern, Pattern: c.pattern(k.agent.Name), Lasting: !c.changeable(w.Files)}
	if concern.Reason = concern.Pattern + ", which acts outside the sandbox"; !concern.Lasting {
		concern.Reason += " and may run files that agents can change"
	}
	return w.Consent(ctx, subject, []events.Concern{concern})
}

// changeable reports whether the connector is a program that runs in a place where agents may write, or is given one.
// It may load any file there, so a standing permission would let an agent run its own code outside the sandbox.
func (c Connector) changeable(files *sandbox.Policy) bool {
	if c.URL != "" {
		return false
	}
	server, _ := c.resolved() // connecting reports it
	program := c.program(server)
	executable, _ := program.Path()
	paths := []string{program.Dir, executable}
	for _, word := range slices.Concat(program.Argv, program.Extra) {
		paths = append(paths, filepath.SplitList(word[strings.IndexByte(word, '=')+1:])...)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.Join(program.Dir, path)
		}
		// An agent can change a link that lies in its reach, and what one from outside leads to.
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if target, err := filepath.EvalSymlinks(path); err == nil && files.Writable(target) {
				return true
			}
		}
		return false
	})
}

// pattern is what an approval covers. For a connector from elsewhere, that is this very command or URL from there.
func (c Connector) pattern(agent string) string {
	pattern := agent + " uses the connector " + c.Name
	if c.Origin != "" {
		pattern += fmt.Sprintf(" from %s (version %.12s)", c.Origin, digest(c.fingerprint()+c.Workspace))
	}
	return pattern
}

// listing starts the server only if it has never answered, and then asks as for a call: an agent may have written its code.
func (k *kit) listing(ctx context.Context, w *tools.Workspace, c Connector, what string) (listing *Listing, err error) {
	if listing = c.Listing(); listing != nil {
		return listing, nil
	} else if err := k.confirm(ctx, w, c, what); err != nil {
		return nil, err
	}
	err = k.pool.use(ctx, c, func(s *Session) error {
		listing = s.Offers()
		return nil
	})
	return listing, err
}
