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

const (
	// rosterBytes of each description go into the prompt, and overheardBytes of each message between the user and an agent.
	rosterBytes    = 400
	overheardBytes = 2 << 10
)

// New returns the commander of a team, with tools of its own.
func New(brief agent.Brief, team config.Team) *agent.Agent {
	roster := []string{"Your agents:"}
	for _, member := range team {
		line := fmt.Sprintf("- %s: %s", member.Name, events.Clip(member.Description, rosterBytes))
		if member.Interactive {
			line += " (interactive)"
		}
		roster = append(roster, line)
	}
	chatTools := append(delegationTools(team), planTool(team), agent.AskUser)
	return agent.New(role{}, brief, []string{prompt, strings.Join(roster, "\n")}, chatTools...)
}

type role struct{}

func (role) Sees(e *events.Event) bool { return projections.InSlice(events.Commander, e) }

func (role) Apply(loop *engine.Loop, e *events.Event) bool {
	switch text := e.Data.Text; {
	case projections.IsDispatch(e), e.Kind == events.Plan:
		loop.Started(e.Data.Call)
	case projections.IsInput(e):
		loop.Hear(e.Seq, events.WithAttachments(text, e.Data.Attachments))
	case projections.EndsCommandersPart(e):
		if projections.IsReport(e) {
			text = e.From + " answered the user:\n" + text
		}
		loop.Sleep()
		loop.Finished(e.Data.Call, text, nil)
	case e.Kind == events.ToolResult && e.Data.Cue != "":
		loop.Finished(e.Data.Call, text, nil)
		loop.Wake()
	case projections.IsReport(e) && e.Data.Call != "":
		loop.Finished(e.Data.Call, text, nil)
	case e.Task != 0:
		if e.Kind == events.Message && (e.From == events.User && e.Data.Answers == 0 || e.Recipient() == events.User) {
			loop.Note(e.Seq, fmt.Sprintf("[Meanwhile, %s to %s: %s]", e.From, e.Recipient(), events.Clip(text, overheardBytes)))
		}
	case e.Kind == events.Failure && e.Data.Status == events.Rejected:
		// Sending the message again would fail every later turn in the same way.
		loop.Withdraw(e.Data.Seen)
		return false
	case e.Kind == events.TurnEnded && e.Data.Status == events.Stopped:
		loop.Note(e.Seq, "[That turn ended early, because "+text+". Do not go on with it unless you are asked to.]")
		return false
	default:
		return false
	}
	return true
}
