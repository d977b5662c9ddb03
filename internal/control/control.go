// Package control is the private protocol between a host and its clients, for
// all that is not a message in a chat. Observers cannot read its subjects, and
// nothing on them is journaled.
package control

import (
	"time"

	"github.com/goccy/go-json"

	"orkas/events"
	"orkas/internal/secrets"
	"orkas/projections"
)

// Protocol changes whenever a client and a host could misunderstand each other.
// The Hello and Shutdown calls stay the same in every version.
const Protocol = 2

// Subjects matches the subject of every call.
const Subjects = prefix + "*"

const prefix = "orkas.control."

// OutcomeHeader marks a reply that is not an answer. It is Failed, with the
// reason as the body, or Retry, from a host that cannot take the call just now.
const (
	OutcomeHeader = "Orkas-Outcome"
	Failed        = "failed"
	Retry         = "retry"
)

// Call names an operation and the types of its request and answer. Both travel
// as JSON, except that an answer of bytes travels as it is.
type Call[Request, Answer any] string

// Subject is where the call is sent.
func (c Call[Request, Answer]) Subject() string { return prefix + string(c) }

// Encode returns an answer as it travels.
func (Call[Request, Answer]) Encode(answer Answer) ([]byte, error) {
	if raw, ok := any(answer).([]byte); ok {
		return raw, nil
	}
	return json.Marshal(answer)
}

// Decode is the reverse of Encode.
func (Call[Request, Answer]) Decode(data []byte) (answer Answer, err error) {
	if raw, ok := any(data).(Answer); ok {
		return raw, nil
	}
	err = json.Unmarshal(data, &answer)
	return answer, err
}

// The calls that a host serves.
const (
	Hello    Call[Nothing, HostInfo]        = "hello"
	Shutdown Call[Nothing, Nothing]         = "shutdown"
	Open     Call[Opening, Opened]          = "open"
	Find     Call[Query, Listing]           = "find"
	List     Call[Query, []Listing]         = "list"
	Describe Call[Query, Status]            = "status"
	Heads    Call[Query, map[string]uint64] = "heads"
	// Read answers with JSON lines: PageBytes of them or a little more, unless it reached the end.
	Read Call[Range, []byte]   = "read"
	Blob Call[BlobRef, []byte] = "blob"
)

// PageBytes is the size of a full answer to Read.
const PageBytes = 512 << 10

// Nothing is the request or answer of a call that needs none.
type Nothing struct{}

// HostInfo describes a running host.
type HostInfo struct {
	PID      int       `json:"pid"`
	Version  string    `json:"version"`
	Build    string    `json:"build"`
	Protocol int       `json:"protocol"`
	Home     string    `json:"home"`
	Started  time.Time `json:"started"`
	// Conversations is how many have actors.
	Conversations int `json:"conversations"`
	// Foreground is set for `orkas serve`, which no client may replace.
	Foreground bool `json:"foreground"`
}

// Opening asks for a conversation's floor to sit, so that the draft named by
// Ticket can be proposed.
type Opening struct {
	Conversation string `json:"conversation"`
	Ticket       string `json:"ticket"`
	// Message is set if the draft is a message, which ends an interrupted turn or joins a running one.
	Message bool `json:"message"`
	// Terminal is nil when the draft will not set a turn running.
	Terminal *Terminal `json:"terminal"`
}

// Terminal is what a turn takes from whoever asked for it.
type Terminal struct {
	Workspace string   `json:"workspace"`
	Model     string   `json:"model"`
	Environ   []string `json:"environ"`
	// Keys are the stored ones, which the terminal decrypts because it can reach the keyring.
	Keys secrets.Stored `json:"keys"`
}

// Opened answers an Opening.
type Opened struct {
	// Warnings are about settings that were passed over.
	Warnings []string `json:"warnings"`
}

// Query picks conversations: by the start of an id if it has one, else the
// newest of a workspace, or of all where that is empty too.
type Query struct {
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	Limit     int    `json:"limit"`
}

// State is what a conversation is doing.
type State string

// The states of a conversation.
const (
	Idle        State = "idle"
	Running     State = "running"
	Interrupted State = "interrupted"
)

// Listing is a conversation in brief.
type Listing struct {
	ID        string    `json:"id"`
	State     State     `json:"state"`
	Title     string    `json:"title"`
	Workspace string    `json:"workspace"`
	Model     string    `json:"model"`
	Updated   time.Time `json:"updated"`
	Turn      int       `json:"turn"`
	// TurnSeq is the first event of the latest turn.
	TurnSeq uint64 `json:"turn_seq"`
}

// Status is a conversation in full.
type Status struct {
	Listing
	// Reason is why the turn is interrupted.
	Reason string                `json:"reason,omitempty"`
	Head   uint64                `json:"head"`
	Floor  string                `json:"floor"`
	Tasks  []projections.Task    `json:"tasks"`
	Usage  events.Usage          `json:"usage"`
	Agents []projections.Spender `json:"agents"`
}

// Range is the events of a conversation past After.
type Range struct {
	Conversation string `json:"conversation"`
	After        uint64 `json:"after"`
}

// BlobRef names a blob.
type BlobRef struct {
	Conversation string `json:"conversation"`
	Hash         string `json:"hash"`
}
