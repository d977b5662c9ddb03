package tools

import (
	"context"

	"orkas/events"
)

var saveAgentSignature = Signature{
	Name:        "save_agent",
	Description: "Add a lasting agent to the team, if the user approves. It can be used from the next turn.",
	Params: []Param{
		{Name: "name", Type: "string"},
		{Name: "description", Type: "string", Description: "When to use it"},
		{Name: "prompt", Type: "string"},
		{Name: "tools", Type: "array", Items: `{"type":"string"}`, Optional: true},
		{Name: "interactive", Type: "boolean", Optional: true},
	},
}

// AgentDraft is an agent that the commander proposes.
type AgentDraft struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Prompt      string   `json:"prompt"`
	Tools       []string `json:"tools"`
	Interactive bool     `json:"interactive"`
}

// SaveAgent returns the commander's tool for that. prepare checks a draft, and returns its file's text and the means to save it.
func SaveAgent(prepare func(AgentDraft) (text string, save func() error, err error)) Tool {
	return Define(saveAgentSignature, false, func(ctx context.Context, w *Workspace, draft AgentDraft) (Result, error) {
		text, save, err := prepare(draft)
		if err == nil {
			err = w.Consent(ctx, text, []events.Concern{{Category: "agent", Reason: "it adds an agent to all your conversations"}})
		}
		if err == nil {
			err = save()
		}
		return Result{Text: "Saved. The agent can be used from the next turn."}, err
	})
}
