package connectors

import (
	"context"
	"fmt"
	"net/url"

	"orkas/events"
	"orkas/internal/tools"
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
	err = k.pool.use(ctx, c.insulated(w.Files), func(s *Session) error {
		listing = s.Offers()
		return nil
	})
	return listing, err
}
