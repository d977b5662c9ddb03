package client

import (
	"context"
	"net"

	"orkas/internal/bus"
)

// Relay joins the connections that listener accepts to the host's socket, and
// keeps a host there, until ctx ends. The host itself therefore needs no port.
// ready is given the observers' password once they can connect.
func (c *Client) Relay(ctx context.Context, listener net.Listener, ready func(password string) error) error {
	if _, err := c.Host(ctx); err != nil {
		return err
	}
	password, err := c.home.Password(bus.ObserverUser)
	if err != nil {
		return err
	}
	go bus.Bridge(listener, c.home.Dial)
	for err = ready(password); err == nil; {
		err = c.persist(ctx, func(l *link) error {
			select {
			case <-l.lost:
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	}
	return err
}
