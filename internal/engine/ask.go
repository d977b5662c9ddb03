package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"orkas/events"
	"orkas/providers"
)

const (
	// MaxSteps is the last guard against an agent that never finishes.
	MaxSteps   = 1000
	attempts   = 3
	firstPause = 250 * time.Millisecond
	cutNote    = "\n\n[The reply was cut off here by the model's output limit.]"
)

// Question is one step's request. It shares nothing that the loop will change,
// so it can be asked from another goroutine.
type Question struct {
	request providers.Request
	step    int
	// Seen is the newest incoming message that the question adds to the context.
	Seen uint64
}

// Question returns the request for the next step.
func (l *Loop) Question(tools []providers.ToolSpec) Question {
	q := Question{request: providers.Request{Messages: slices.Clip(l.history), Tools: tools}, step: l.steps + 1}
	for _, in := range l.unseen {
		q.request.Messages, q.Seen = append(q.request.Messages, in.message), in.seq
	}
	return q
}

// Ask streams the model's reply. A passing fault is tried again, which is safe
// because an unfinished reply has run no tool. The usage is that of all the
// attempts, and is set beside an error too.
func (q Question) Ask(ctx context.Context, model providers.Model, onText func(string)) (providers.Reply, error) {
	if q.step > MaxSteps {
		return providers.Reply{}, fmt.Errorf("no answer after %d steps: send another message to go on", MaxSteps)
	}
	var spent *events.Usage
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, pause*4 {
		reply, err := q.askOnce(ctx, model, onText)
		spent = spent.Plus(reply.Usage)
		reply.Usage = spent
		var fault *providers.Error
		if !errors.As(err, &fault) || !fault.Transient || attempt == attempts {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return providers.Reply{}, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (q Question) askOnce(ctx context.Context, model providers.Model, onText func(string)) (providers.Reply, error) {
	reply, err := model.Stream(ctx, q.request, onText)
	empty := len(reply.Calls) == 0 && strings.TrimSpace(reply.Text) == ""
	switch {
	case err != nil:
	case empty && reply.Cut:
		err = &providers.Error{Message: "the model reached its output limit before it wrote anything: ask for less at once, or choose another model"}
	case empty:
		err = &providers.Error{Message: "the model's reply was empty: try again, or choose another model", Transient: true}
	case reply.Cut:
		reply.Text = strings.TrimSpace(reply.Text + cutNote)
	}
	return reply, err
}
