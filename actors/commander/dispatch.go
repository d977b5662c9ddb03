package commander

import (
	"errors"
	"fmt"
	"strings"

	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/tools"
)

var dispatchTo = tools.Signature{
	Name:        "dispatch_to",
	Description: "Give a task to an agent, who works on it to the end. The result is its report.",
	Params: []tools.Param{
		{Name: "to", Type: "string", Description: "The agent's name"},
		{Name: "message", Type: "string", Description: "The task, complete in itself"},
	},
}

type dispatchArgs struct {
	To      string `json:"to"`
	Message string `json:"message"`
}

// dispatchTool turns a call into a message to a worker, which the floor enters in the ledger.
func dispatchTool(team config.Team) agent.ChatTool {
	return agent.ChatTool{Signature: dispatchTo, Draft: func(call events.Call) (events.Event, error) {
		args, err := tools.Parse[dispatchArgs](dispatchTo, call.Arguments)
		if err != nil {
			return events.Event{}, err
		}
		member := team.Find(strings.TrimPrefix(strings.TrimSpace(args.To), "@"))
		if member == nil {
			return events.Event{}, fmt.Errorf("there is no agent named %q. Choose one of: %s", args.To, strings.Join(team.Names(), ", "))
		}
		if strings.TrimSpace(args.Message) == "" {
			return events.Event{}, errors.New("message is empty: say what the agent is to do")
		}
		return events.Event{Kind: events.Message, To: []string{member.Name}, Data: events.Data{Call: call.ID, Text: args.Message}}, nil
	}}
}
