// Package control is the private protocol between a host and its clients, for
// all that is not a message in a chat. Observers cannot read its subjects, and
// nothing on them is journaled.
package control

import (
	"strings"
	"time"

	"orkas/sandbox"

	"github.com/goccy/go-json"
)

// Protocol changes whenever a client and a host could misunderstand each other.
// The Hello and Shutdown calls stay the same in every version.
const Protocol = 4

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

// Patience is how long to wait for an answer: usual, unless the call's name starts with "slow-".
func (c Call[Request, Answer]) Patience(usual time.Duration) time.Duration {
	if strings.HasPrefix(string(c), "slow-") {
		return time.Hour
	}
	return usual
}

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
	// Read answers with JSON lines: PageBytes of them or a little more, unless it reached the end of the range.
	Read Call[Range, []byte]   = "read"
	Blob Call[BlobRef, []byte] = "blob"

	Changes Call[TurnRef, TurnChanges]   = "slow-changes"
	Patch   Call[PatchRef, []byte]       = "slow-patch"
	Revert  Call[Reversal, []FileChange] = "slow-revert"
	Jobs    Call[Nothing, []sandbox.Job] = "jobs"
	StopJob Call[string, Nothing]        = "stop-job"
	Fork    Call[Branching, Listing]     = "slow-fork"
	Import  Call[Importing, Listing]     = "slow-import"
	Delete  Call[string, Nothing]        = "slow-delete"
)

// PageBytes is the size of a full answer to Read.
const PageBytes = 512 << 10
