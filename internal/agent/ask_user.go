package agent

import (
	"errors"
	"fmt"
	"strings"

	"orkas/events"
	"orkas/internal/engine"
	"orkas/internal/forms"
	"orkas/internal/tools"
)

// maxQuestionBytes keeps a question whole in a sealed event.
const maxQuestionBytes = 16 << 10

var askUserSignature = tools.Signature{
	Name:        "ask_user",
	Description: "Ask the user what only they can tell you, and wait for the answer. With fields it is a form.",
	Params: []tools.Param{
		{Name: "question", Type: "string"},
		{Name: "fields", Type: "array", Items: forms.Schema, Optional: true},
	},
}

type askUserArgs struct {
	Question string       `json:"question"`
	Fields   []forms.Spec `json:"fields"`
}

// AskUser runs alone, since its task is put aside until the answer comes.
var AskUser = ChatTool{Signature: askUserSignature, Manner: engine.Writes, Draft: func(call events.Call) (events.Event, error) {
	if len(call.Arguments) > maxQuestionBytes {
		return events.Event{}, fmt.Errorf("the question is far too long, at over %d KiB: ask one thing, briefly", maxQuestionBytes>>10)
	}
	args, err := tools.Parse[askUserArgs](askUserSignature, call.Arguments)
	if err != nil {
		return events.Event{}, err
	} else if strings.TrimSpace(args.Question) == "" {
		return events.Event{}, errors.New("the question is empty: ask one thing, briefly")
	}
	fields, err := forms.Fields(args.Fields)
	return events.Event{Kind: events.Question, Data: events.Data{Text: args.Question, Fields: fields}}, err
}}
