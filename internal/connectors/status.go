package connectors

import (
	"cmp"
	"context"
	"sync"
)

// importsAtOnce bounds the servers that an import has running.
const importsAtOnce = 4

// Status is what a user is shown of a connector. It has no secret.
type Status struct {
	Name      string `json:"name"`
	Transport string `json:"transport"`
	// Target is the command or the URL.
	Target   string `json:"target"`
	Origin   string `json:"origin,omitempty"`
	Disabled bool   `json:"disabled"`
	SignedIn bool   `json:"signed_in"`
	// Tools is nil if the server has never answered.
	Tools *int `json:"tools"`
}

// Status starts nothing.
func (c Connector) Status() Status {
	status := Status{Name: c.Name, Transport: cmp.Or(c.Transport, HTTP), Target: c.Masked(), Origin: c.Origin, Disabled: c.Disabled, SignedIn: c.SignedIn()}
	if known := c.summary(); known != nil {
		status.Tools = new(len(known.Tools))
	}
	return status
}

// Imported is what became of one server of a file.
type Imported struct {
	Name  string `json:"name"`
	Added bool   `json:"added"`
	Tools int    `json:"tools"`
	// Problem is why it was not added, or why it did not answer.
	Problem string `json:"problem,omitempty"`
}

// Import stores each server whose name is free, and connects once to those that are enabled. One that does not answer is kept.
func (s Setting) Import(ctx context.Context, servers []Server) []Imported {
	outcomes, room := make([]Imported, len(servers)), make(chan struct{}, importsAtOnce)
	var connecting sync.WaitGroup
	for i, server := range servers {
		outcome := &outcomes[i]
		outcome.Name = server.Name
		if err := s.Save(server); err != nil {
			outcome.Problem = err.Error()
			continue
		} else if outcome.Added = true; server.Disabled {
			continue
		}
		connecting.Go(func() {
			room <- struct{}{}
			defer func() { <-room }()
			if listing, err := (Connector{Server: server, Setting: s}).Refresh(ctx); err != nil {
				outcome.Problem = err.Error()
			} else {
				outcome.Tools = len(listing.Tools)
			}
		})
	}
	connecting.Wait()
	return outcomes
}
