package commander

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/engine"
	"orkas/internal/tools"
)

var (
	toAndMessage = []tools.Param{{Name: "to", Type: "string", Description: "The agent's name"}, {Name: "message", Type: "string"}}

	delegations = []tools.Signature{
		{Name: events.DispatchTo, Params: toAndMessage, Description: "Give a task to an agent, who works on it to the end. The result is its report."},
		{
			Name: events.RunWorker, Description: "Have a sub-task of your own done in a fresh context, unseen in the chat, or by the agent named in to.",
			Params: []tools.Param{{Name: "task", Type: "string"}, {Name: "to", Type: "string", Optional: true}},
		},
		{Name: events.HandOffTo, Params: toAndMessage, Description: "Have an agent answer the user in your place. An interactive one goes on talking with the user until it hands back."},
	}
)

type delegationArgs struct {
	To      string `json:"to"`
	Message string `json:"message"`
	Task    string `json:"task"`
}

// delegationTools each turn a call into a message to a worker, which the floor enters in the ledger.
func delegationTools(team config.Team) (chatTools []agent.ChatTool) {
	for _, signature := range delegations {
		chatTools = append(chatTools, agent.ChatTool{Signature: signature, Manner: engine.Delegates, Draft: func(call events.Call) (events.Event, error) {
			args, err := tools.Parse[delegationArgs](signature, call.Arguments)
			if err != nil {
				return events.Event{}, err
			}
			draft := events.Event{Kind: events.Aside, To: []string{events.Anonymous}, Data: events.Data{Text: cmp.Or(args.Message, args.Task)}}
			if args.To != "" || call.Tool != events.RunWorker {
				draft.Kind = events.Message
				draft.To[0], err = findAgent(team, args.To)
			}
			if err == nil && strings.TrimSpace(draft.Data.Text) == "" {
				err = errors.New("message is empty: say what the agent is to do")
			}
			return draft, err
		}})
	}
	return chatTools
}

// findAgent returns the name, as the chat has it, of an agent or of one of the others.
func findAgent(team config.Team, name string, others ...string) (string, error) {
	names, wanted := append(team.Names(), others...), strings.TrimPrefix(strings.TrimSpace(name), "@")
	for _, known := range names {
		if strings.EqualFold(known, wanted) {
			return known, nil
		}
	}
	return "", fmt.Errorf("there is no agent named %q. Choose one of: %s", name, strings.Join(names, ", "))
}
