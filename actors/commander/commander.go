// Package commander is the host of the room: the agent that talks with the
// user and gives work to the others.
package commander

import (
	_ "embed"
	"fmt"
	"strings"

	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/engine"
	"orkas/projections"
)

//go:embed prompt.md
var prompt string

// New returns the commander of a team, with tools of its own.
func New(brief agent.Brief, team config.Team) *agent.Agent {
	roster := []string{"Your agents:"}
	for _, member := range team {
		roster = append(roster, fmt.Sprintf("- %s: %s", member.Name, member.Description))
	}
	return agent.New(role{}, brief, []string{prompt, strings.Join(roster, "\n")}, dispatchTool(team))
}

type role struct{}

func (role) Sees(e *events.Event) bool { return projections.InSlice(events.Commander, e) }

func (role) Apply(loop *engine.Loop, e *events.Event) bool {
	switch {
	case projections.IsDispatch(e):
		loop.Started(e.Data.Call)
	case projections.IsReport(e):
		loop.Finished(e.Data.Call, e.Data.Text, nil)
	case e.Kind == events.Message && e.From == events.User:
		loop.Hear(e.Seq, e.Data.Text)
	case e.Kind == events.Failure && e.Data.Status == events.Rejected:
		// Sending the message again would fail every later turn in the same way.
		loop.Withdraw(e.Data.Seen)
		return false
	case e.Kind == events.TurnEnded && e.Data.Status == events.Stopped:
		loop.Note(e.Seq, "[That turn ended early, because "+e.Data.Text+". Do not go on with it unless you are asked to.]")
		return false
	default:
		return false
	}
	return true
}

func (role) Audience() (name, call string) { return events.User, "" }
