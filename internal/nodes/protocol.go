// Package nodes has workers run on other machines. On the desktop a Relay takes
// the worker's seat, and passes its slice out and its proposals in. On the node
// the usual actors are seated at a Job. The desktop's journal is the only record.
package nodes

import (
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"orkas/events"
	"orkas/internal/seat"
)

// protocol changes whenever a desktop and a node could misunderstand each other.
const protocol = 1

// The fourth token of a subject, which follows orkas.node.<agent>.
const (
	// offers go to the queue group of the nodes that have a free slot, or with a node's name to that one.
	offers = "offer"
	// roll has each node say on here.<node> how it stands.
	roll = "roll"
	here = "here"
	// slice and say, with .<node>.<task>.<attempt>, are the two directions of one attempt.
	slice = "slice"
	say   = "say"
)

const queueGroup = "nodes"

func subject(agent string, tokens ...string) string {
	return "orkas.node." + agent + "." + strings.Join(tokens, ".")
}

// route names one attempt at a task. Its id is the offer's nonce and then one of
// the node's, so that neither side can be played a recording of another.
type route struct{ agent, node, task, id string }

func (r route) subject(direction string) string {
	return subject(r.agent, direction, r.node, r.task, r.id)
}

// routeOf reads as much of a route as a subject has.
func routeOf(subject string) (r route, kind string) {
	tokens := append(strings.Split(subject, "."), make([]string, 7)...)
	return route{tokens[2], tokens[4], tokens[5], tokens[6]}, tokens[3]
}

// taskKey stands for a task outside the desktop. It has the form of a conversation's id.
func taskKey(conversation string, task int) string {
	hash := sha256.Sum256(fmt.Append(nil, conversation, " ", task))
	return strings.ToLower(base32.StdEncoding.EncodeToString(hash[:]))[:len(conversation)]
}

// offer asks for a slot. It is the one message that is not sealed, and says nothing of the work.
type offer struct {
	Task     string `json:"task"`
	Nonce    string `json:"nonce"`
	Patience int    `json:"patience_s"`
}

// presence is how a node stands, as to one of its agents.
type presence struct {
	Profile
	Workspace string `json:"workspace"`
	Slots     int    `json:"slots"`
	Busy      int    `json:"busy"`
}

// Profile is what the commander is told of an agent.
type Profile struct {
	Description string `json:"description"`
	Interactive bool   `json:"interactive"`
}

// Assignment opens the stream to a node. The events of the slice follow it.
type Assignment struct {
	Protocol    int
	Place       seat.Place
	Facing      bool
	HoldsFloor  bool
	TurnStarted time.Time
	// Inherited is the last event on which an earlier attempt may have acted.
	Inherited uint64
	// Past is how many events must be folded in before the worker acts.
	Past int
}

// speech is what the stream from a node holds: a proposal, or a piece of a reply that is being written.
type speech struct {
	From   string         `json:"from,omitempty"`
	Drafts []events.Event `json:"drafts,omitempty"`
	Live   events.Kind    `json:"live,omitempty"`
	Text   string         `json:"text,omitempty"`
}

// line encodes a value of this package's, on one line.
func line[Value any](value Value) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return out.Bytes()
}
