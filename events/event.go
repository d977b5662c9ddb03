// Package events is the vocabulary of the group chat: the envelope, its kinds
// and the NATS subjects that carry them. docs/events.md is its reference.
package events

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"
)

// Version is the envelope version that this build writes and the newest it reads.
const Version = 1

// The participants that every conversation has. No agent's name starts with an
// underscore, so the runtime's own names cannot be taken.
const (
	User      = "user"
	Commander = "commander"
	// Anonymous is any worker that the commander has run without naming an agent.
	Anonymous = "_worker"
	Floor     = "_floor"
	Tools     = "_tools"
	Host      = "_host"
)

// Event is one message of a conversation. A draft is an Event that has not
// been committed yet: its author sets Kind, To, ID, Turn, Task and Data, and
// the floor sets the rest.
type Event struct {
	Version      int       `json:"v,omitempty"`
	Conversation string    `json:"conversation,omitempty"`
	Seq          uint64    `json:"seq,omitempty"`
	Time         time.Time `json:"time"`
	Kind         Kind      `json:"kind"`
	From         string    `json:"from,omitempty"`
	To           []string  `json:"to"`
	// ID is chosen by the author, so that a retried draft is not a second event.
	ID   string `json:"id,omitempty"`
	Turn int    `json:"turn,omitempty"`
	// Task is the ledger task that the event belongs to; 0 is the commander's own work.
	Task int `json:"task,omitempty"`
	// Device wrote the event while it owned the conversation in Epoch.
	Device string `json:"device,omitempty"`
	Epoch  int    `json:"epoch,omitempty"`
	// Blob is the SHA-256 of the whole Data when Data here is abridged.
	Blob string `json:"blob,omitempty"`
	Data Data   `json:"data"`
}

// AddressedTo reports whether name is among the event's recipients.
func (e *Event) AddressedTo(name string) bool {
	return slices.Contains(e.To, name)
}

// Recipient is the first name that the event is addressed to, if any.
func (e *Event) Recipient() string {
	if len(e.To) == 0 {
		return ""
	}
	return e.To[0]
}

// Now is the current time as events record it.
func Now() time.Time {
	return time.Now().UTC().Truncate(time.Millisecond)
}

const idLength = 12

// NewID returns a random name for a conversation, a device or a draft.
func NewID() string {
	return strings.ToLower(rand.Text()[:idLength])
}

// ValidID reports whether id has the form that NewID gives, and so is safe in
// a subject or a journal key.
func ValidID(id string) bool {
	return len(id) == idLength && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") == ""
}
