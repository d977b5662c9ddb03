package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// servicePrefix starts a request's subject in a user's account. The hub's own account gets it under callPrefix and the caller's account.
	servicePrefix = "orkas.hub."
	callPrefix    = "call."
	askTimeout    = 30 * time.Second
)

// ErrNoService is Ask's error on a stock NATS cluster, and on a hub that does not offer the service.
var ErrNoService = errors.New("the server does not offer that service")

type answer[Reply any] struct {
	Reply Reply  `json:"reply"`
	Error string `json:"error,omitempty"`
}

// UserOf finds the user whom the running hub admits to an account.
func (h *Hub) UserOf(account string) (User, bool) {
	user, ok := (*h.accounts.Load())[account]
	return user, ok
}

// Answer serves Ask for every user. NATS vouches for who is asking.
func Answer[Request, Reply any](h *Hub, service string, serve func(User, Request) (Reply, error)) error {
	_, err := h.conn.Subscribe(callPrefix+"*."+service, func(m *nats.Msg) {
		var request Request
		var reply Reply
		user, known := h.UserOf(strings.Split(m.Subject, ".")[1])
		err := json.Unmarshal(m.Data, &request)
		if err == nil && known {
			reply, err = serve(user, request)
		}
		if known {
			respond(m, reply, err)
		}
	})
	return errors.Join(err, h.conn.Flush())
}

func respond[Reply any](m *nats.Msg, reply Reply, err error) {
	a := answer[Reply]{Reply: reply}
	if err != nil {
		a = answer[Reply]{Error: err.Error()}
	}
	if raw, err := json.Marshal(a); err == nil {
		_ = m.Respond(raw) // the caller times out
	}
}

// Ask calls a service of the hub, as the user whose connection it is.
func Ask[Reply, Request any](conn *nats.Conn, service string, request Request) (Reply, error) {
	var a answer[Reply]
	raw, err := json.Marshal(request)
	if err != nil {
		return a.Reply, err
	}
	m, err := conn.Request(servicePrefix+service, raw, askTimeout)
	if errors.Is(err, nats.ErrNoResponders) {
		return a.Reply, ErrNoService
	} else if err != nil {
		return a.Reply, fmt.Errorf("the hub did not answer (%w): try again", err)
	} else if err := json.Unmarshal(m.Data, &a); err != nil || a.Error == "" {
		return a.Reply, err
	}
	return a.Reply, errors.New(a.Error)
}
