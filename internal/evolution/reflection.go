package evolution

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"time"

	"orkas/events"
	"orkas/internal/secrets"
	"orkas/internal/tools"
	"orkas/projections"
	"orkas/providers"
)

//go:embed reflect.md
var instructions string

const (
	// A reflection's second request lets the model mend the calls that were refused.
	maxRequests = 2
	// A request is made only if the round can still pay for it and a reply of leastOutput tokens.
	leastOutput, maxOutput = 1000, 8000
	reflectionTimeout      = 10 * time.Minute
)

var errNoTokens = errors.New("the round's tokens are spent")

// reflection is one agent's talk with the reflecting model.
type reflection struct {
	candidate
	store  Store
	known  secrets.Redactor
	learnt Learnt

	// staged has one change for each file, until the cost is known.
	staged, committed []Change
	refusals          []string
	model             string
	usage             *events.Usage
}

func (r *reflection) run(ctx context.Context, newModel func() providers.Model, tokens int) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("a fault in Orkas ended it: %v", reason)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, reflectionTimeout)
	defer cancel()
	if r.learnt, err = r.store.Learnt(r.Agent); err != nil {
		return err
	} else if err := r.talk(ctx, newModel(), tokens); err != nil {
		return err
	}
	for _, change := range r.staged {
		if change.After == change.Before {
			continue
		}
		change.ID, change.Time, change.Model, change.Usage, change.Evidence = events.NewID(), events.Now(), r.model, r.usage, r.evidence()
		if err := r.store.commit(change); err != nil {
			return err
		}
		r.committed = append(r.committed, change)
	}
	return nil
}

// evidence is the agent's signals or, for one that has none, its latest work.
func (r *reflection) evidence() (evidence []projections.Signal) {
	if len(r.Signals) > 0 {
		return r.Signals
	}
	for _, effort := range r.efforts[:min(len(r.efforts), maxEvidence)] {
		evidence = append(evidence, projections.Signal{
			Kind: "recent_work", Conversation: effort.Conversation, Seq: effort.Seq, Time: effort.Ended, Detail: events.Headline(effort.Request, maxLine),
		})
	}
	return evidence
}

// talk fails only with its first request: what that staged stands, whatever becomes of the second.
func (r *reflection) talk(ctx context.Context, model providers.Model, tokens int) error {
	offered := r.tools()
	// A byte for each token leaves most of a small window for the rest.
	digest := r.digest(min(digestBytes, cmp.Or(model.Window(), digestBytes)))
	messages := []*providers.Message{{Role: providers.System, Text: instructions}, {Role: providers.User, Text: digest}}
	for attempt := range maxRequests {
		reply, err := r.ask(ctx, model, messages, offered, tokens-spent(r.usage))
		if err != nil && attempt == 0 {
			return err
		} else if err != nil {
			break
		}
		messages = append(messages, &providers.Message{Role: providers.Assistant, Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning})
		before := len(r.refusals)
		for _, call := range reply.Calls {
			result := "Saved."
			if err := r.call(ctx, offered, call); err != nil {
				result = "Error: " + err.Error()
				r.refusals = append(r.refusals, "a change was refused: "+events.Headline(err.Error(), maxLine))
			}
			messages = append(messages, &providers.Message{Role: providers.Tool, CallID: call.ID, Text: result})
		}
		if len(r.refusals) == before {
			break
		}
	}
	r.refusals = slices.Compact(r.refusals)
	return nil
}

func (r *reflection) call(ctx context.Context, offered tools.Set, call events.Call) error {
	tool := offered.Find(call.Tool)
	if tool == nil {
		return fmt.Errorf("there is no tool named %q", call.Tool)
	}
	_, err := tool.Run(ctx, nil, call.Arguments)
	return err
}

func (r *reflection) ask(ctx context.Context, model providers.Model, messages []*providers.Message, offered tools.Set, tokens int) (providers.Reply, error) {
	request := providers.Request{Messages: messages}
	for _, message := range messages {
		request.Tokens += message.Tokens()
	}
	for _, tool := range offered {
		request.Tools, request.Tokens = append(request.Tools, tool.Spec()), request.Tokens+tool.Spec().Tokens()
	}
	if request.MaxOutput = min(maxOutput, tokens-request.Tokens); request.MaxOutput < leastOutput {
		return providers.Reply{}, errNoTokens
	} else if window := model.Window(); window > 0 {
		request.MaxOutput = min(request.MaxOutput, max(window/4, leastOutput))
	}
	answer, err := model.Stream(ctx, request, providers.Listener{Delta: func(providers.Delta) {}, Notice: func(string) {}})
	if r.usage = r.usage.Plus(answer.Usage); err != nil {
		return answer.Reply, err
	} else if answer.Cut && len(answer.Calls) == 0 {
		return answer.Reply, fmt.Errorf("%s reached its limit of %d tokens before it answered", answer.Model, request.MaxOutput)
	}
	r.model = answer.Model
	for i := range answer.Calls { // some servers give no ids, or the same one to each
		if id := &answer.Calls[i].ID; *id == "" || slices.ContainsFunc(answer.Calls[:i], func(c events.Call) bool { return c.ID == *id }) {
			*id = events.NewID()
		}
	}
	return answer.Reply, nil
}
