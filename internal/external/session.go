// Package external speaks to other programs' agents, and serves the bridge by which they call back.
package external

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"orkas/events"
	"orkas/providers"
)

// Call is a use of one of the agent's own tools.
type Call struct {
	events.Call
	// Title says what it acts on, where the arguments may not.
	Title string
	// Writes are the files that it is known to change.
	Writes []string
}

// Listener hears what an agent does, in order. The agent is held up while a method blocks.
type Listener interface {
	// Wrote takes more of the agent's reply.
	Wrote(delta providers.Delta)
	// Began may be told of a call more than once.
	Began(call Call)
	// Ended may name a call that it was not told of.
	Ended(id, output string, failed bool)
	// Permit returns nil once the user has allowed what subject describes.
	Permit(ctx context.Context, call Call, subject string) error
}

// session is a conversation in one of the protocols.
type session interface {
	// open makes the handshake, and hands over the bridge if there is one.
	open(ctx context.Context, workspace string) error
	// prompt returns when the agent has answered, or has been interrupted.
	prompt(ctx context.Context, text string) error
	// interrupt asks for an early end of the prompt under way.
	interrupt(ctx context.Context)
	// usage is what the prompts so far consumed, or nil if the agent does not say.
	usage() *events.Usage
}

// link is what a session is made of.
type link struct {
	stdin    io.Writer
	stdout   io.Reader
	listener Listener
	// bridge is nil if there is no tool to offer.
	bridge *Bridge
}

func encode[Value any](value Value) string {
	raw, _ := json.Marshal(value) // only plain data comes here
	return string(raw)
}

// spell sets out a call's arguments for a person: a command as it will run, and then each other one on a line that names it.
func spell(arguments json.RawMessage) string {
	var named map[string]json.RawMessage
	if json.Unmarshal(arguments, &named) != nil {
		return string(arguments)
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(named)) {
		text := string(named[name])
		_ = json.Unmarshal(named[name], &text) // what is not text stays JSON
		if name == "command" {
			lines = slices.Insert(lines, 0, text)
		} else {
			lines = append(lines, name+": "+strings.ReplaceAll(text, "\n", "\n    "))
		}
	}
	return strings.Join(lines, "\n")
}

// object is JSON that is written and never read.
type object = map[string]any
